/* What libcurl 7.61, as in RHEL 8, lacks. */
#pragma once

#include <curl/curl.h>
#include <stdbool.h>

/* Before 7.62, uploads go in pieces of 16 KiB. */
static inline void libcurl_set_upload_buffer(CURL *handle, long bytes)
{
#if LIBCURL_VERSION_NUM >= 0x073e00
    curl_easy_setopt(handle, CURLOPT_UPLOAD_BUFFERSIZE, bytes);
#else
    (void)handle, (void)bytes;
#endif
}

#if LIBCURL_VERSION_NUM >= 0x075000
/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl gives the callback its type. */
static inline int libcurl_count_send(void *sends, char *remote, char *local, int remote_port,
                                     int local_port)
{
    (void)remote, (void)local, (void)remote_port, (void)local_port;
    ++*(unsigned *)sends;
    return CURL_PREREQFUNC_OK;
}
#endif

/* libcurl sends a request again by itself when a connection that it reused breaks before any reply.
 * Before 7.80 that cannot be seen, and the count stays as it is. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the callback writes through it. */
static inline void libcurl_count_sends(CURL *handle, unsigned *sends)
{
#if LIBCURL_VERSION_NUM >= 0x075000
    curl_easy_setopt(handle, CURLOPT_PREREQFUNCTION, libcurl_count_send);
    curl_easy_setopt(handle, CURLOPT_PREREQDATA, sends);
#else
    (void)handle, (void)sends;
#endif
}

/* 7.62 merged these two codes. */
static inline bool libcurl_blames_certificate(CURLcode code)
{
#if LIBCURL_VERSION_NUM < 0x073e00
    if (code == CURLE_SSL_CACERT)
        return true;
#endif
    return code == CURLE_PEER_FAILED_VERIFICATION;
}
