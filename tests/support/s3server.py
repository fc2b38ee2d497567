#!/usr/bin/env python3
"""An S3 server in memory, on loopback, that makes the faults that a file of rules asks for.

    s3server.py NAME [CERTIFICATE KEY]

It writes its port to NAME.port and a line for each request to NAME.log, and reads NAME.rules before
each request. It checks signatures and the protocol's limits with code that shares nothing with
aiload. It has one bucket, "bench". A rule is one of these lines:

    METHOD TEXT FAULT [N]   for each request, or each Nth, whose decoded address contains TEXT
    set NAME [VALUE]        see `setting` below

Addresses under /_/ need no signature, and are for the tests: state, put, upload and delete.
"""
import base64
import hashlib
import hmac
import itertools
import json
import os
import re
import socket
import ssl
import struct
import sys
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit
from xml.etree import ElementTree
from xml.sax.saxutils import escape

BUCKET = "bench"
KEY_ID = "AKIDFORTHETESTS"
SECRET = "secret/for+the/tests"
ENCRYPTION = "x-amz-server-side-encryption"
NAME = sys.argv[1]


@dataclass
class Version:
    number: int
    data: bytes | None  # None for a delete marker
    is_encrypted: bool = False
    modified: float = field(default_factory=time.time)


@dataclass
class Upload:
    key: str
    is_encrypted: bool
    parts: dict[int, bytes] = field(default_factory=dict)


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str = "As the rules ask.") -> None:
        self.reply = Reply(status, document("Error", tags(Code=code, Message=message)))


objects: dict[str, list[Version]] = {}  # the newest version is the last
uploads: dict[str, Upload] = {}
numbers = itertools.count(1)
matches: Counter[str] = Counter()
lock = threading.RLock()


def tags(**values: object) -> str:
    return "".join(f"<{name}>{escape(str(value))}</{name}>" for name, value in values.items())


def document(root: str, inside: str) -> bytes:
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<{root}>{inside}</{root}>'.encode()


def rules() -> list[list[str]]:
    with open(NAME + ".rules", encoding="utf-8") as file:
        return [line.split() for line in file if line.strip()]


def setting(name: str) -> str:
    """page, region, skew, age, quota and token take a value. These do not: versioning,
    default-encryption, exact-upload-prefix (as MinIO has it) and ignore-prefix."""
    return next((" ".join(rule[2:]) or "on" for rule in rules() if rule[:2] == ["set", name]), "")


def now() -> float:
    return time.time() + int(setting("skew") or 0)


def newest(key: str) -> Version | None:
    versions = objects.get(key)
    return versions[-1] if versions and versions[-1].data is not None else None


def store(key: str, data: bytes | None, is_encrypted: bool = False) -> dict[str, str]:
    """Returns the headers that name the new version."""
    if data and len(data) > 1000 and setting("quota"):
        used = sum(len(each.data or b"") for versions in objects.values() for each in versions)
        if used + len(data) > int(setting("quota")):
            raise Refusal(507, "XMinioStorageFull")
    version = Version(next(numbers), data, is_encrypted)
    if setting("versioning"):
        objects.setdefault(key, []).append(version)
    elif data is None:
        objects.pop(key, None)
    else:
        objects[key] = [version]
    return {"x-amz-version-id": str(version.number)} if setting("versioning") else {}


def remove_version(key: str, number: str) -> None:
    objects[key] = [each for each in objects.get(key, []) if str(each.number) != number]
    if not objects[key]:
        del objects[key]


def etag(data: bytes) -> str:
    return f'"{hashlib.md5(data).hexdigest()}"'


def describe(version: Version) -> str:
    when = datetime.fromtimestamp(version.modified - int(setting("age") or 0), timezone.utc)
    return tags(Size=len(version.data or b""), LastModified=when.strftime("%Y-%m-%dT%H:%M:%S.000Z"))


def one_page(entries: list[tuple[str, str]], after: str) -> tuple[str, str]:
    """Returns the page and where the next starts. With short pages, every other one is empty."""
    size = int(setting("page") or 1000)
    if size < 1000 and not after.endswith("!"):
        return "", after + "!"
    rest = sorted(entry for entry in entries if entry[0] > after.rstrip("!"))
    return "".join(text for _, text in rest[:size]), rest[size - 1][0] if len(rest) > size else ""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    key = fault = ""
    body = b""
    query: dict[str, str]

    def version_string(self) -> str:
        return "TestServer"

    def date_time_string(self, timestamp: Any = None) -> str:
        return super().date_time_string(int(now()))

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def signature(self, names: str, scope: str) -> str:
        address = urlsplit(self.path)
        pairs = sorted((quote(k, safe=""), quote(v, safe="")) for k, v in self.query.items())
        canonical = "\n".join([
            self.command, quote(unquote(address.path)), "&".join(map("=".join, pairs)),
            *(f"{name}:{self.headers[name]}" for name in names.split(";")),
            "", names, self.headers["x-amz-content-sha256"]])
        key = ("AWS4" + SECRET).encode()
        for part in scope.split("/"):
            key = hmac.digest(key, part.encode(), "sha256")
        text = "\n".join(["AWS4-HMAC-SHA256", self.headers["x-amz-date"], scope,
                          hashlib.sha256(canonical.encode()).hexdigest()])
        return hmac.digest(key, text.encode(), "sha256").hex()

    def authenticate(self) -> None:
        found = re.fullmatch(r"AWS4-HMAC-SHA256 Credential=([^/]+)/(\S+), SignedHeaders=(\S+), "
                             r"Signature=(\w+)", self.headers.get("Authorization", ""))
        if not found:
            raise Refusal(403, "AccessDenied", "There is no signature.")
        key_id, scope, names, signature = found.groups()
        sent = datetime.strptime(self.headers["x-amz-date"], "%Y%m%dT%H%M%S%z").timestamp()
        needed = {name.lower() for name in self.headers if name.lower().startswith("x-amz-")}
        if key_id != KEY_ID:
            raise Refusal(403, "InvalidAccessKeyId", f"There is no key {key_id}.")
        if self.headers.get("x-amz-security-token", "") != setting("token"):
            raise Refusal(400, "InvalidToken", self.headers.get("x-amz-security-token", ""))
        if abs(sent - now()) > 900:
            raise Refusal(403, "RequestTimeTooSkewed")
        if scope.split("/")[1] != (setting("region") or "us-east-1"):
            refusal = Refusal(400, "AuthorizationHeaderMalformed")
            refusal.reply.headers["x-amz-bucket-region"] = setting("region") or "us-east-1"
            raise refusal
        if signature != self.signature(names, scope) or not needed <= set(names.split(";")):
            raise Refusal(403, "SignatureDoesNotMatch", f"{signature} is wrong.")

    def keys_under_prefix(self, keys: list[str]) -> list[str]:
        prefix = "" if setting("ignore-prefix") else self.query.get("prefix", "")
        return [key for key in keys if key.startswith(prefix)]

    def listing(self, root: str, entries: list[tuple[str, str]], parameter: str, tag: str) -> Reply:
        token = "" if self.fault == "ignore-token" else self.query.get(parameter, "")
        page, after = one_page(entries, bytes.fromhex(token).decode())
        marks = tags(EncodingType="url", IsTruncated=str(bool(after)).lower())
        return Reply(body=document(root, marks + tags(**{tag: after.encode().hex()}) + page))

    def list_objects(self) -> Reply:
        entries = {}
        for key in self.keys_under_prefix(list(objects)):
            version = newest(key)
            slash = key.find("/", len(self.query.get("prefix", "")))
            if version and "delimiter" in self.query and slash >= 0:
                folder = tags(Prefix=quote_plus(key[:slash + 1], "/"))
                entries[key[:slash + 1]] = f"<CommonPrefixes>{folder}</CommonPrefixes>"
            elif version:
                name = tags(Key=quote_plus(key, "/"))
                entries[key] = f"<Contents>{name}{describe(version)}</Contents>"
        return self.listing("ListBucketResult", list(entries.items()), "continuation-token",
                            "NextContinuationToken")

    def list_versions(self) -> Reply:
        entries = []
        for key in self.keys_under_prefix(list(objects)):
            for each in objects[key]:
                kind = "DeleteMarker" if each.data is None else "Version"
                inside = tags(Key=quote_plus(key, "/"), VersionId=each.number) + describe(each)
                entries.append((f"{key} {each.number:09}", f"<{kind}>{inside}</{kind}>"))
        return self.listing("ListVersionsResult", entries, "version-id-marker",
                            "NextVersionIdMarker")

    def list_uploads(self) -> Reply:
        keys = self.keys_under_prefix([upload.key for upload in uploads.values()])
        if setting("exact-upload-prefix"):
            keys = [self.query["prefix"]]
        entries = [(name, f"<Upload>{tags(Key=quote_plus(each.key, '/'), UploadId=name)}</Upload>")
                   for name, each in uploads.items() if each.key in keys]
        return self.listing("ListMultipartUploadsResult", entries, "upload-id-marker",
                            "NextUploadIdMarker")

    def delete_objects(self) -> Reply:
        listed = ElementTree.fromstring(self.body).findall("Object")
        if base64.b64decode(self.headers["Content-MD5"]) != hashlib.md5(self.body).digest():
            raise Refusal(400, "InvalidDigest")
        if len(listed) > 1000:
            raise Refusal(400, "MalformedXML")
        errors = ""
        for item in listed:
            key, number = item.findtext("Key", ""), item.findtext("VersionId")
            if self.fault == "deny-keys" or (number and self.fault == "deny-versions"):
                errors += f"<Error>{tags(Key=key, Code='AccessDenied', Message='No.')}</Error>"
            elif number:
                remove_version(key, number)
            else:
                store(key, None)
        return Reply(body=document("DeleteResult", errors))

    def on_bucket(self) -> Reply:
        if self.command == "POST" and "delete" in self.query:
            return self.delete_objects()
        if self.command != "GET":
            raise Refusal(405, "MethodNotAllowed")
        if "versioning" in self.query:
            status = tags(Status="Enabled") if setting("versioning") else ""
            return Reply(body=document("VersioningConfiguration", status))
        if "versions" in self.query:
            return self.list_versions()
        return self.list_uploads() if "uploads" in self.query else self.list_objects()

    def encrypts(self) -> bool:
        is_asked = self.headers[ENCRYPTION] == "AES256" and self.fault != "no-encryption"
        return is_asked or bool(setting("default-encryption"))

    def complete(self, upload: Upload) -> Reply:
        parts = []
        for item in ElementTree.fromstring(self.body).findall("Part"):
            parts.append(upload.parts.get(int(item.findtext("PartNumber", "0")), b""))
            if item.findtext("ETag") != etag(parts[-1]):
                raise Refusal(400, "InvalidPart")
        if any(len(part) < 5 << 20 for part in parts[:-1]):
            raise Refusal(400, "EntityTooSmall")
        headers = store(upload.key, b"".join(parts), upload.is_encrypted)
        del uploads[self.query["uploadId"]]
        result = document("CompleteMultipartUploadResult", tags(Key=upload.key))
        return Reply(200, b"  \n" + result, headers)

    def on_upload(self) -> Reply:
        upload = uploads.get(self.query["uploadId"])
        if not upload or upload.key != self.key:
            raise Refusal(404, "NoSuchUpload")
        if self.command == "POST":
            return self.complete(upload)
        if self.command == "DELETE":
            del uploads[self.query["uploadId"]]
            return Reply(204)
        upload.parts[int(self.query["partNumber"])] = self.body
        return Reply(headers={"ETag": etag(self.body)})

    def read(self) -> Reply:
        version = newest(self.key)
        if not version or version.data is None:
            raise Refusal(404, "NoSuchKey", "There is no such key.")
        data = version.data
        if self.fault == "corrupt":
            data = data[:-1] + bytes([data[-1] ^ 1])
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if not wanted or self.fault == "ignore-range":
            return Reply(body=data)
        first, last = int(wanted[1]), min(int(wanted[2]), len(data) - 1)
        if first > last:
            raise Refusal(416, "InvalidRange")
        return Reply(206, data[first:last + 1],
                     {"Content-Range": f"bytes {first}-{last}/{len(data)}"})

    def on_object(self) -> Reply:
        if "uploadId" in self.query:
            return self.on_upload()
        if self.command in ("GET", "HEAD"):
            return self.read()
        if "versionId" in self.query:
            remove_version(self.key, self.query["versionId"])
            return Reply(204, headers={"x-amz-version-id": self.query["versionId"]})
        if self.command == "DELETE":
            return Reply(204, headers=store(self.key, None))
        headers = {ENCRYPTION: "AES256"} if self.encrypts() else {}
        if self.command == "PUT":
            return Reply(headers=headers | store(self.key, self.body, self.encrypts()))
        name = f"id/{next(numbers)}+="
        uploads[name] = Upload(self.key, self.encrypts())
        return Reply(200, document("InitiateMultipartUploadResult", tags(UploadId=name)), headers)

    def for_tests(self) -> Reply:
        key = self.query.get("key", "")
        if self.key == "put":
            store(key, self.body)
        elif self.key == "delete":
            store(key, None)
        elif self.key == "upload":
            uploads[f"id{next(numbers)}"] = Upload(key, False)
        return Reply(body=json.dumps({
            "uploads": sorted(upload.key for upload in uploads.values()),
            "objects": [{"key": key, "version": each.number, "encrypted": each.is_encrypted,
                         "size": None if each.data is None else len(each.data)}
                        for key in sorted(objects) for each in objects[key]]}).encode())

    def choose_fault(self) -> str:
        for rule in rules():
            if rule[0] == self.command and rule[1] in unquote(self.path):
                matches[" ".join(rule)] += 1
                if matches[" ".join(rule)] % int(rule[3] if len(rule) > 3 else 1) == 0:
                    return rule[2]
        return ""

    def injected_reply(self) -> Reply | None:
        kind, _, value = self.fault.partition(":")
        if kind.isdigit():
            return Refusal(int(kind), value or "Injected").reply
        if kind == "echo":
            said = f"{self.headers['Authorization'][17:]} {self.headers['x-amz-security-token']}"
            return Refusal(400, "Echo", said[int(value):]).reply
        if kind == "redirect":
            return Reply(307, headers={"Location": value + self.path})
        return Reply(body=b"<html>A console</html>") if kind == "html" else None

    def answer(self, bucket: str) -> Reply:
        try:
            if bucket == "_":
                return self.for_tests()
            self.authenticate()
            if bucket != BUCKET:
                raise Refusal(404, "NoSuchBucket")
            if "Expect" in self.headers:
                raise Refusal(417, "ExpectationFailed")
            return self.injected_reply() or (self.on_object() if self.key else self.on_bucket())
        except Refusal as refusal:
            return refusal.reply

    def reset(self) -> None:
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True

    def send(self, reply: Reply) -> None:
        self.send_response(reply.status)
        if self.fault != "short-unstated":
            self.send_header("Content-Length", str(len(reply.body)))
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.close_connection = self.fault.startswith("short")
        if self.command != "HEAD":
            self.wfile.write(reply.body[:len(reply.body) // (2 if self.close_connection else 1)])

    def serve(self) -> None:
        address = urlsplit(self.path)
        bucket, _, self.key = unquote(address.path[1:]).partition("/")
        self.query = dict(parse_qsl(address.query, keep_blank_values=True))
        length = int(self.headers.get("Content-Length", 0))
        self.body = self.rfile.read(length)
        if len(self.body) < length:
            return self.reset()
        with lock:
            self.fault = self.choose_fault()
        if self.fault.startswith("delay:"):
            time.sleep(int(self.fault.partition(":")[2]) / 1000)
        with lock, open(NAME + ".log", "a", encoding="utf-8") as log:
            reply = Reply(0) if self.fault == "reset" else self.answer(bucket)
            print(json.dumps({
                "method": self.command, "bucket": bucket, "key": self.key, "query": self.query,
                "status": reply.status, "fault": self.fault, "range": self.headers["Range"],
                "received": length, "sent": len(reply.body), "from": self.client_address[1],
                "to": self.connection.getsockname()[1], "is_proxied": bool(address.scheme),
            }), file=log)
        if self.fault in ("reset", "lose-reply"):
            return self.reset()
        return self.send(reply)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve


class Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(request, client_address)


def main() -> None:
    """A second port serves the same bucket, as another node of a cluster would."""
    servers = [Server(("127.0.0.1", 0), Handler) for _ in range(2)]
    if len(sys.argv) > 2:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(sys.argv[2], sys.argv[3])
        for server in servers:
            server.socket = context.wrap_socket(server.socket, True, do_handshake_on_connect=False)
    with open(NAME + ".new", "w", encoding="utf-8") as file:
        print(*(server.server_port for server in servers), file=file)
    os.rename(NAME + ".new", NAME + ".port")
    threading.Thread(target=servers[1].serve_forever, daemon=True).start()
    servers[0].serve_forever()


main()
