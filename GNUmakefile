# make            builds build/aiload and installs nothing
# make demo       installs what is missing, builds, and runs a quick ladder
# make install    honours PREFIX and DESTDIR
# make mpi        installs an MPI library unless mpicc works, and builds build/aiload-mpi
# make dist, deb  a source archive, and Debian packages of aiload and aiload-mpi, in build/
# make portable   an archive in build/ that runs on any x86-64 Linux with glibc 2.28; needs micromamba
# make rpm        the same build as a package
# make docs       rewrites docs/reference.md from the settings table
# tests/rules.mk has the targets for testing, linting and benchmarks.

PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
MPICC ?= $(shell config/setup/find-mpicc)
PKG_CONFIG ?= pkg-config
VERSION := $(shell cut -d'"' -sf2 config/version.h)

LIBRARIES := liburing libxml-2.0 libzstd json-c smartcols mount blkid libxxhash yaml-0.1 libcurl libcrypto zlib
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
            -Wmissing-prototypes -Wvla -Wundef -Wno-format-nonliteral
includes_of = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(1) 2>/dev/null))
BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread -iquote . \
              $(call includes_of,$(LIBRARIES))
LIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null) -lnuma -lm -pthread
COMPILE = $(CC) $(BASE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(EXTRA_FLAGS)
LINK = $(CC) $(CFLAGS) $(EXTRA_FLAGS) $(LDFLAGS)
# A fresh make, which sees the packages that were just installed.
REMAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

SOURCES := $(sort $(shell find config workloads reports engine -name '*.c'))
CLI_SOURCES := $(filter engine/cli/%,$(SOURCES))
CORE_SOURCES := $(filter-out $(CLI_SOURCES) engine/cluster/mpi.c engine/manual/%,$(SOURCES))
SCHEMAS := $(sort $(wildcard workloads/*.xsd reports/*.xsd))
EMBEDDED := $(sort $(wildcard workloads/builtin/*.xml reports/formats/*.css config/package/*.roff config/package/*.md)) $(SCHEMAS)
objects_of = $(patsubst %.c,$(BUILD)/%.o,$(1))

.PHONY: all libraries demo mpi docs install install-mpi uninstall dist deb portable-tree portable rpm clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/aiload

$(BUILD)/aiload: $(call objects_of,$(CLI_SOURCES)) $(BUILD)/libaiload.a
	$(LINK) -o $@ $^ $(LIBS)

# Its transport comes before the archive, so the linker never takes the single-host one.
$(BUILD)/aiload-mpi: $(call objects_of,$(CLI_SOURCES) engine/cluster/mpi.c) $(BUILD)/libaiload.a
	$(MPICC) $(CFLAGS) $(EXTRA_FLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/engine/cluster/mpi.o: override CC = $(MPICC)

$(BUILD)/write-manual: $(call objects_of,$(filter-out %/main.c,$(CLI_SOURCES)) engine/manual/main.c) $(BUILD)/libaiload.a
	$(LINK) -o $@ $^ $(LIBS)

$(BUILD)/manual.%: $(BUILD)/write-manual
	$< $* >$@

$(BUILD)/libaiload.a: $(call objects_of,$(CORE_SOURCES)) $(BUILD)/embedded_files.o
	@$(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/%.o: %.c | libraries
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/embedded_files.o: $(EMBEDDED) config/setup/embed config/base/embedded.h
	@mkdir -p $(@D)
	config/setup/embed $(EMBEDDED) >$(@:.o=.c)
	$(COMPILE) -c -o $@ $(@:.o=.c)

# Older releases of libnuma do not tell pkg-config of themselves.
libraries:
	@$(PKG_CONFIG) --print-errors --short-errors --exists $(LIBRARIES) && \
	  $(CC) $(CPPFLAGS) -include numa.h -E -x c /dev/null >/dev/null || \
	  { echo 'Libraries are missing. config/setup/packages build installs them, as does make demo.'; exit 1; }

demo:
	@config/setup/packages build
	@echo 'Building aiload'
	@$(REMAKE) -s all
	@config/setup/demo $(BUILD)/aiload $(BUILD)

# An mpicc can be there without its headers.
MPI_WORKS = $(shell $(MPICC) -include mpi.h -E -x c /dev/null >/dev/null 2>&1 && echo yes)

mpi:
	@config/setup/packages build $(if $(MPI_WORKS),,mpi)
	@$(REMAKE) $(BUILD)/aiload-mpi
	@command -v mpiexec >/dev/null || echo 'mpiexec is not on the PATH. If dnf installed it, run: module load mpi'

docs: $(BUILD)/manual.markdown
	cp $< docs/reference.md

SHARE = $(DESTDIR)$(PREFIX)/share

install: all $(BUILD)/manual.man $(BUILD)/manual.bash
	install -D -m 755 $(BUILD)/aiload "$(DESTDIR)$(PREFIX)/bin/aiload"
	install -D -m 644 $(BUILD)/manual.man "$(SHARE)/man/man1/aiload.1"
	install -D -m 644 $(BUILD)/manual.bash "$(SHARE)/bash-completion/completions/aiload"
	install -D -m 644 -t "$(SHARE)/aiload/schemas" $(SCHEMAS)
	install -D -m 644 -t "$(SHARE)/aiload/examples" config/examples/* workloads/builtin/*.xml
	install -D -m 644 -t "$(SHARE)/doc/aiload" README.md CHANGELOG.md RUN_RULES.md LICENSE
	install -D -m 644 -t "$(SHARE)/doc/aiload/docs" docs/*

install-mpi: $(BUILD)/aiload-mpi
	install -D -m 755 $< "$(DESTDIR)$(PREFIX)/bin/aiload-mpi"

uninstall:
	$(RM) -r "$(DESTDIR)$(PREFIX)"/bin/aiload "$(DESTDIR)$(PREFIX)"/bin/aiload-mpi "$(SHARE)"/aiload \
	  "$(SHARE)"/doc/aiload "$(SHARE)"/man/man1/aiload.1 "$(SHARE)"/bash-completion/completions/aiload

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/aiload-$(VERSION).tar.gz --sort=name --owner=0 --group=0 --transform 's,^,aiload-$(VERSION)/,' \
	  GNUmakefile README.md CHANGELOG.md RUN_RULES.md LICENSE .ci .clang-format .clang-tidy config docs engine reports tests workloads

deb:
	@config/setup/packages build deb $(if $(MPI_WORKS),,mpi)
	@$(RM) -r $(BUILD)/deb
	@umask 022 && $(REMAKE) -s install PREFIX=/usr DESTDIR=$(BUILD)/deb/aiload
	@umask 022 && $(REMAKE) -s install-mpi PREFIX=/usr DESTDIR=$(BUILD)/deb/aiload-mpi
	config/package/make-deb $(BUILD)/deb $(VERSION) $(BUILD)

PORTABLE = $(abspath $(BUILD))/portable

portable-tree:
	@config/setup/packages portable
	@config/package/build-portable $(PORTABLE)

portable: portable-tree
	tar -C $(PORTABLE) -czf $(BUILD)/aiload-$(VERSION)-linux-x86_64.tar.gz --sort=name --owner=0 --group=0 \
	  --transform 's,^tree,aiload-$(VERSION)-linux-x86_64,' tree

rpm: portable-tree
	@config/setup/packages rpm
	rpmbuild --quiet -bb config/package/aiload.spec --define 'aiload_version $(VERSION)' --define 'aiload_tree $(PORTABLE)/tree' \
	  --define '_topdir $(PORTABLE)/rpm' --define '_dbpath $(PORTABLE)/rpm/db' --define '_rpmdir $(abspath $(BUILD))' \
	  --define '_rpmfilename aiload-$(VERSION)-1.x86_64.rpm'

clean:
	$(RM) -r $(BUILD)

include tests/rules.mk
-include $(shell find $(BUILD)/config $(BUILD)/workloads $(BUILD)/reports $(BUILD)/engine $(BUILD)/tests -name '*.d' 2>/dev/null)
