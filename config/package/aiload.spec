# Packs the tree of the portable build, so that one package serves RHEL 8, its successors and their
# relatives, and installs without a repository. make rpm gives the version and the tree.

# The files are finished, and their libraries are private.
%global __os_install_post %{nil}
%global _build_id_links none
# RHEL 8 must be able to read what a newer rpmbuild writes.
%global _binary_payload w9.gzdio
%global _binary_filedigest_algorithm 8
%global _rpmformat 4

Name: aiload
Version: %{aiload_version}
Release: 1
Summary: Storage load emulator for AI image pipelines
License: MIT, with libraries under the licences in /usr/share/doc/aiload/licences
AutoReqProv: no
Requires: libc.so.6(GLIBC_2.28)(64bit)

%description
aiload steps through load points on a mount and discloses ops/s, MB/s and the
overall response time. It also sizes a node and compares file systems.
Its results are not SPEC results.

%install
mkdir -p %{buildroot}
cp -a %{aiload_tree} %{buildroot}/usr
gzip -9n %{buildroot}/usr/share/man/man1/aiload.1

%files
%defattr(-,root,root,-)
/usr/bin/aiload
/usr/lib/aiload
/usr/share/aiload
/usr/share/bash-completion/completions/aiload
%license /usr/share/doc/aiload/LICENSE
%license /usr/share/doc/aiload/licences
%dir /usr/share/doc/aiload
%doc /usr/share/doc/aiload/*.md
%doc /usr/share/doc/aiload/docs
%doc /usr/share/man/man1/aiload.1.gz
