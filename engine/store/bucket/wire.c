#include "engine/store/bucket/wire.h"

#include <openssl/evp.h>
#include <openssl/md5.h>

#include "config/version.h"
#include "engine/io/clock.h"
#include "engine/store/bucket/address.h"

#define UNSIGNED_PAYLOAD "UNSIGNED-PAYLOAD"
#define ENCRYPTION_HEADER "x-amz-server-side-encryption"
/* A page of a thousand versions with the longest keys takes under 4 MiB. */
#define MAX_BODY_BYTES (16 * MIB)

/* A try ends when it cannot connect, or no byte moves, for so many seconds. */
#define IMPATIENT_SECONDS 4L
#define CONNECT_SECONDS 10L
#define SILENT_SECONDS 60L
#define LONG_SILENT_SECONDS 600L

static struct payload_place place_at(const struct wire *wire, uint64_t moved_bytes)
{
    struct payload_place place = wire->request->place;
    place.offset_bytes += moved_bytes;
    return place;
}

/* Data is made a block at a time, straight into libcurl's buffer if that has room for one. */
static size_t make_data(struct wire *wire, char *buffer, size_t size)
{
    const size_t inside = wire->moved_bytes % BLOCK_BYTES;
    if (!inside && size >= BLOCK_BYTES) {
        size -= size % BLOCK_BYTES;
        payload_fill(&wire->payload, place_at(wire, wire->moved_bytes), buffer, size);
        return size;
    }
    if (!inside)
        payload_fill(&wire->payload, place_at(wire, wire->moved_bytes), wire->block, BLOCK_BYTES);
    size = MIN(size, BLOCK_BYTES - inside);
    memcpy(buffer, wire->block + inside, size);
    return size;
}

static size_t on_send(char *buffer, size_t one, size_t room, void *argument)
{
    struct wire *wire = argument;
    const char *text = wire->request->text;
    const uint64_t all_bytes = text ? strlen(text) : wire->request->data_bytes;
    size_t size = (size_t)MIN(one * room, all_bytes - wire->moved_bytes);
    if (text)
        memcpy(buffer, text + wire->moved_bytes, size);
    else if (size)
        size = make_data(wire, buffer, size);
    wire->moved_bytes += size;
    return size;
}

static int on_rewind(void *argument, curl_off_t offset, int origin)
{
    struct wire *wire = argument;
    if (offset != 0 || origin != SEEK_SET)
        return CURL_SEEKFUNC_CANTSEEK;
    wire->resent_bytes += wire->moved_bytes;
    wire->moved_bytes = 0;
    return CURL_SEEKFUNC_OK;
}

static bool asks_for_range(const struct request *request)
{
    return request->kind == REQUEST_GET && request->data_bytes < request->object_bytes;
}

/* Before its first byte, so that a whole object is not fetched in place of a range. */
static void check_extent(struct wire *wire)
{
    struct request *request = wire->request;
    struct reply *reply = &request->reply;
    const bool is_range = reply->status == 206;
    const uint64_t total_bytes = is_range ? wire->range_total_bytes : wire->length_bytes;
    if (total_bytes != UINT64_MAX && total_bytes != request->object_bytes) {
        reply->fault = FAULT_WRONG_SIZE;
        reply->fault_bytes = total_bytes;
    } else if (asks_for_range(request) &&
               (!is_range || wire->range_from_bytes != request->place.offset_bytes)) {
        reply->fault = FAULT_RANGE_IGNORED;
    }
}

/* Blocks are checked whole, so one that a piece cuts through waits for its rest. */
static void verify_data(struct wire *wire, const char *data, size_t size)
{
    struct reply *reply = &wire->request->reply;
    for (uint64_t at = wire->moved_bytes; size && !reply->fault;) {
        const size_t inside = at % BLOCK_BYTES;
        const size_t taken = MIN(size, BLOCK_BYTES - inside);
        memcpy(wire->block + inside, data, taken);
        const bool is_whole =
            inside + taken == BLOCK_BYTES || at + taken == wire->request->data_bytes;
        if (is_whole && !payload_verify(place_at(wire, at - inside), wire->block, inside + taken,
                                        &reply->fault_bytes))
            reply->fault = FAULT_WRONG_DATA;
        at += taken;
        data += taken;
        size -= taken;
    }
}

static void take_data(struct wire *wire, const char *data, size_t size)
{
    struct request *request = wire->request;
    if (!wire->moved_bytes)
        check_extent(wire);
    if (!request->reply.fault && wire->moved_bytes + size > request->data_bytes)
        request->reply.fault = FAULT_TOO_LONG;
    if (request->verifies)
        verify_data(wire, data, size);
    wire->moved_bytes += size;
}

static void keep_text(struct reply *reply, const char *data, size_t size)
{
    struct bytes *body = &reply->body;
    if (body->size + size > MAX_BODY_BYTES) {
        reply->fault = FAULT_TOO_LONG;
        return;
    }
    body->data = xreallocarray(body->data, body->size + size + 1, 1);
    memcpy(body->data + body->size, data, size);
    body->size += size;
    body->data[body->size] = 0;
}

static bool brings_data(const struct request *request)
{
    return request->kind == REQUEST_GET && request->data_bytes && request->reply.status / 100 == 2;
}

static size_t on_receive(char *data, size_t one, size_t count, void *argument)
{
    struct wire *wire = argument;
    if (!wire->first_byte_ns)
        wire->first_byte_ns = clock_now_ns();
    if (brings_data(wire->request))
        take_data(wire, data, one * count);
    else
        keep_text(&wire->request->reply, data, one * count);
    return wire->request->reply.fault ? 0 : one * count;
}

/* The value, if the line is a header of that name. It ends with the line. */
static const char *value_of(const char *line, size_t size, const char *name)
{
    const size_t length = strlen(name);
    if (size <= length || line[length] != ':' || strncasecmp(line, name, length) != 0)
        return NULL;
    return line + length + 1 + strspn(line + length + 1, " \t");
}

static void keep_value(char **kept, const char *value)
{
    free(*kept);
    *kept = xstrndup(value, strcspn(value, "\r\n"));
}

/* Those that a reply with test data does not need. */
static void read_rare_header(struct reply *reply, const char *line, size_t size)
{
    const char *value = NULL;
    if ((value = value_of(line, size, "etag"))) {
        keep_value(&reply->etag, value);
    } else if ((value = value_of(line, size, "x-amz-bucket-region"))) {
        keep_value(&reply->region, value);
    } else if ((value = value_of(line, size, "server"))) {
        keep_value(&reply->server, value);
    } else if ((value = value_of(line, size, "date"))) {
        AUTO_FREE char *date = NULL;
        keep_value(&date, value);
        reply->date = MAX(curl_getdate(date, NULL), 0);
    } else if (value_of(line, size, ENCRYPTION_HEADER)) {
        reply->is_encrypted = true;
    } else if ((value = value_of(line, size, "x-amz-version-id"))) {
        keep_value(&reply->version, value);
    }
}

/* libcurl passes whole lines, each with its line end. */
static size_t on_header(char *line, size_t one, size_t count, void *argument)
{
    struct wire *wire = argument;
    const size_t size = one * count;
    const char *value = NULL;
    if (size > strlen("HTTP/1.1 200") && memcmp(line, "HTTP/", strlen("HTTP/")) == 0) {
        wire->request->reply.status = strtol(line + strlen("HTTP/1.1"), NULL, 10);
        wire->length_bytes = wire->range_from_bytes = wire->range_total_bytes = UINT64_MAX;
    } else if ((value = value_of(line, size, "content-length"))) {
        wire->length_bytes = strtoull(value, NULL, 10);
    } else if ((value = value_of(line, size, "content-range"))) {
        AUTO_FREE char *range = NULL;
        keep_value(&range, value);
        sscanf(range, "bytes %" SCNu64 "-%*[0-9]/%" SCNu64, &wire->range_from_bytes,
               &wire->range_total_bytes);
    } else if (!brings_data(wire->request)) {
        read_rare_header(&wire->request->reply, line, size);
    }
    return size;
}

void wire_init(struct wire *wire)
{
    CURL *handle = wire->handle = must_have(curl_easy_init());
    wire->payload = payload_source_new();
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
    /* HTTP/2 would put all requests on one connection, which S3 clients do not. */
    curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "aiload/" AILOAD_VERSION);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)WIRE_BUFFER_BYTES);
    libcurl_set_upload_buffer(handle, (long)WIRE_BUFFER_BYTES);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, wire->account);
    curl_easy_setopt(handle, CURLOPT_READFUNCTION, on_send);
    curl_easy_setopt(handle, CURLOPT_READDATA, wire);
    curl_easy_setopt(handle, CURLOPT_SEEKFUNCTION, on_rewind);
    curl_easy_setopt(handle, CURLOPT_SEEKDATA, wire);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_receive);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, wire);
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, wire);
    libcurl_count_sends(handle, &wire->sends);
}

static const char *method_of(const struct request *request)
{
    if (request->posts)
        return "POST";
    return request->kind == REQUEST_LIST ? "GET" : request_kind_names[request->kind];
}

static void add_line(struct wire *wire, const char *line)
{
    wire->headers = must_have(curl_slist_append(wire->headers, line));
}

static void add_signed(struct wire *wire, struct signable *signable, const char *name,
                       const char *value)
{
    AUTO_FREE char *line = xcalloc(strlen(name) + strlen(value) + sizeof ": ", 1);
    stpcpy(stpcpy(stpcpy(line, name), ": "), value);
    add_line(wire, line);
    signable->headers[signable->header_count++] = (struct header){name, value};
}

static struct label md5_of(const char *text)
{
    unsigned char digest[MD5_DIGEST_LENGTH] = {0};
    struct label base64 = {""};
    EVP_Digest(text, strlen(text), digest, NULL, EVP_md5(), NULL);
    EVP_EncodeBlock((unsigned char *)base64.text, digest, sizeof digest);
    return base64;
}

static void set_headers(struct wire *wire, const char *path, struct signer *signer)
{
    const struct request *request = wire->request;
    const struct bucket *bucket = request->bucket;
    struct signable signable = {method_of(request), path, text_or(request->query, ""),
                                .payload_hash = UNSIGNED_PAYLOAD};
    if (signer->credentials != &bucket->credentials || signer->region != bucket->facts.region)
        *signer = (struct signer){&bucket->credentials, .region = bucket->facts.region};
    signer_set_time(signer, time(NULL));

    struct label md5;
    if (request->needs_md5) {
        md5 = md5_of(request->text);
        add_signed(wire, &signable, "content-md5", md5.text);
    }
    add_signed(wire, &signable, "host", request->endpoint->host);
    add_signed(wire, &signable, "x-amz-content-sha256", UNSIGNED_PAYLOAD);
    add_signed(wire, &signable, "x-amz-date", signer->stamp);
    if (bucket->credentials.token)
        add_signed(wire, &signable, "x-amz-security-token", bucket->credentials.token);
    if (request->starts_object && bucket->encrypts)
        add_signed(wire, &signable, ENCRYPTION_HEADER, "AES256");
    AUTO_FREE char *authorization = signer_authorize(signer, &signable);
    add_line(wire, authorization);

    if (asks_for_range(request))
        add_line(wire, label_of("Range: bytes=%" PRIu64 "-%" PRIu64, request->place.offset_bytes,
                                request->place.offset_bytes + request->data_bytes - 1)
                           .text);
    /* libcurl would otherwise wait for a "100 Continue" before each body. */
    if (request->kind == REQUEST_PUT || request->posts)
        add_line(wire, "Expect:");
    curl_easy_setopt(wire->handle, CURLOPT_HTTPHEADER, wire->headers);
}

static void set_method(CURL *handle, const struct request *request)
{
    const bool is_custom = request->posts || request->kind == REQUEST_DELETE;
    curl_easy_setopt(handle, CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, is_custom ? method_of(request) : NULL);
    if (request->kind == REQUEST_HEAD)
        curl_easy_setopt(handle, CURLOPT_NOBODY, 1L);
    if (request->kind != REQUEST_PUT && !request->posts)
        return;
    curl_easy_setopt(handle, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(handle, CURLOPT_INFILESIZE_LARGE,
                     (curl_off_t)(request->text ? strlen(request->text) : request->data_bytes));
}

static void set_patience(CURL *handle, const struct request *request)
{
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT,
                     request->is_impatient ? IMPATIENT_SECONDS : CONNECT_SECONDS);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT, request->is_impatient ? 2 * IMPATIENT_SECONDS : 0L);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME,
                     request->may_take_minutes ? LONG_SILENT_SECONDS : SILENT_SECONDS);
}

static char *path_of(const struct request *request)
{
    const char *base_path = request->endpoint->base_path;
    if (!*request->key)
        return xstrdup(*base_path ? base_path : "/");
    const char *root = request->bucket->encoded_root;
    char *path =
        xcalloc(strlen(base_path) + strlen(root) + 3 * strlen(request->key) + sizeof "/", 1);
    address_encode_at(stpcpy(stpcpy(stpcpy(path, base_path), "/"), root), request->key, true);
    return path;
}

void wire_prepare(struct wire *wire, struct request *request, struct signer *signer)
{
    const struct endpoint *endpoint = request->endpoint;
    wire->request = request;
    wire->moved_bytes = wire->resent_bytes = wire->first_byte_ns = 0;
    wire->sends = 0;
    *wire->account = 0;
    reply_free(&request->reply);
    curl_slist_free_all(wire->headers);
    wire->headers = NULL;

    AUTO_FREE char *path = path_of(request);
    AUTO_FREE char *url =
        xasprintf("%s://%s%s%s%s", endpoint->tls ? "https" : "http", endpoint->host, path,
                  request->query ? "?" : "", text_or(request->query, ""));
    curl_easy_setopt(wire->handle, CURLOPT_URL, url);
    if (endpoint->tls && request->bucket->ca_file) {
        curl_easy_setopt(wire->handle, CURLOPT_CAINFO, request->bucket->ca_file);
        curl_easy_setopt(wire->handle, CURLOPT_CAPATH, NULL);
    }
    set_method(wire->handle, request);
    set_patience(wire->handle, request);
    set_headers(wire, path, signer);
}

/* The reply to a POST can say 200, and yet hold an error. */
static void read_error(struct reply *reply)
{
    AUTO_XML xmlDoc *document = reply_parse(reply);
    xmlNode *root = xmlDocGetRootElement(document);
    if (!xml_is(root, "Error"))
        return;
    reply->code = reply_value(root, "Code");
    reply->message = reply_value(root, "Message");
    if (!reply->code)
        reply->code = xstrdup("Error");
    if (!reply->region)
        reply->region = reply_value(root, "Region");
}

static void check_success(struct wire *wire)
{
    struct request *request = wire->request;
    struct reply *reply = &request->reply;
    const bool is_whole_put = request->starts_object && !request->posts;
    if (is_whole_put && request->bucket->encrypts && !reply->is_encrypted)
        reply->fault = FAULT_NOT_ENCRYPTED;
    if (!brings_data(request) || wire->moved_bytes == request->data_bytes)
        return;
    /* Without a length in the headers, an end that comes too soon looks like any other. */
    check_extent(wire);
    if (!reply->fault)
        reply->transport = CURLE_PARTIAL_FILE;
}

void wire_finish(struct wire *wire, CURLcode result)
{
    struct reply *reply = &wire->request->reply;
    long os_error = 0;
    curl_easy_getinfo(wire->handle, CURLINFO_OS_ERRNO, &os_error);
    curl_easy_getinfo(wire->handle, CURLINFO_PRIMARY_PORT, &reply->port);
    reply->os_error = (int)os_error;
    if (reply->fault)
        return;
    /* A server that refuses an upload may also close the connection on the rest of it. */
    if (reply->status >= 300 || (!result && wire->request->posts))
        read_error(reply);
    if (reply->status >= 300)
        return;
    reply->transport = (int)result;
    if (result)
        reply->message = xstrdup(*wire->account ? wire->account : curl_easy_strerror(result));
    else
        check_success(wire);
}

void wire_free(struct wire *wire)
{
    curl_easy_cleanup(wire->handle);
    curl_slist_free_all(wire->headers);
}
