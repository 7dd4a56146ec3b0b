// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A TLS client for the selftests. It derives the PSK as docs/tls.md specifies, with OpenSSL, so it
 * shares no cryptographic code with the driver or with tlshd.
 *
 * trs-tls-client ADDRESS COMMAND prints the result:
 *
 *   login LOGIN-KEY KEY SECRET          a handshake with KEY, and a LOGIN that names LOGIN-KEY
 *   login-psk LOGIN-KEY IDENTITY PSK    the same with a PSK that is not derived
 *   stall                               requests TLS, and then waits for the server to close
 */
#include <arpa/inet.h>
#include <err.h>
#include <openssl/hmac.h>
#include <openssl/ssl.h>
#include <signal.h>
#include <sys/random.h>
#include <unistd.h>

#include "transport/handshake.h"
#include "transport/tcp/pdu.h"

constexpr int IDENTITY_HASH_SIZE = 16;

static struct trs_connect_request request = {
	.params = { TRS_NATIVE_VERSION, .message_pages = 1 },
};

static char identity[64];
static u8 psk[32];

static void compute_hmac(const char *label, const char *key, const char *secret, u8 *mac)
{
	char input[128];
	int len = snprintf(input, sizeof(input), "trs tls %s %s", label, key);

	if (!HMAC(EVP_sha256(), secret, strlen(secret), (u8 *)input, len, mac, nullptr))
		errx(1, "HMAC-SHA-256 failed");
}

static void derive_psk(const char *key, const char *secret)
{
	char *end = stpcpy(identity, "trs1 ");
	u8 hash[32];

	compute_hmac("identity", key, secret, hash);
	for (int i = 0; i < IDENTITY_HASH_SIZE; i++)
		end += sprintf(end, "%02x", hash[i]);
	compute_hmac("psk", key, secret, psk);
}

static unsigned int copy_psk(SSL *, const char *, char *identity_buffer, unsigned int identity_size,
			     u8 *psk_buffer, unsigned int)
{
	snprintf(identity_buffer, identity_size, "%s", identity);
	memcpy(psk_buffer, psk, sizeof(psk));
	return sizeof(psk);
}

static void check_reply(const struct trs_connect_reply *reply)
{
	if (reply->error)
		errx(1, "rejected: %s", strerror(-(int16_t)le16_to_cpu(reply->error)));
}

static int request_tls(const char *address)
{
	struct sockaddr_in server = { .sin_family = AF_INET, htons(TRS_DEFAULT_TCP_PORT) };
	int socket_fd = socket(AF_INET, SOCK_STREAM, 0);
	struct trs_connect_reply reply;

	request.magic = cpu_to_le16(TRS_MAGIC);
	request.version = cpu_to_le16(TRS_RTRS_VERSION);
	request.nr_conns = cpu_to_le16(1);
	request.flags = TRS_MAY_CREATE;
	request.features = cpu_to_le16(TRS_FEATURE_TLS);
	request.params.signature = cpu_to_le32(TRS_SIGNATURE);
	if (!inet_aton(address, &server.sin_addr))
		errx(2, "invalid IPv4 address %s", address);
	if (getrandom(&request.session, sizeof(request.session), 0) < 0 ||
	    connect(socket_fd, (struct sockaddr *)&server, sizeof(server)) ||
	    send(socket_fd, &request, sizeof(request), 0) != sizeof(request) ||
	    recv(socket_fd, &reply, sizeof(reply), MSG_WAITALL) != sizeof(reply))
		err(1, "the connect request to %s failed", address);
	check_reply(&reply);
	return socket_fd;
}

/* A write after the close is reported by the next receive. */
static void receive_bytes(SSL *tls, void *bytes, int len)
{
	for (int received; len; bytes += received, len -= received) {
		received = SSL_read(tls, bytes, len);
		if (received <= 0)
			errx(1, "the server closed the connection after the handshake");
	}
}

static void send_login(SSL *tls, const char *login_key)
{
	struct trs_pdu header = { .tag = cpu_to_le64(1), .code = TRS_LOGIN };
	union trs_admin_request payload = { .login.sessname = "tls-client" };
	struct trs_admin_response response;

	snprintf(payload.login.key, sizeof(payload.login.key), "%s", login_key);
	SSL_write(tls, &header, sizeof(header));
	SSL_write(tls, &payload, sizeof(payload));
	do
		receive_bytes(tls, &header, sizeof(header));
	while (header.code == TRS_PDU_PING);
	receive_bytes(tls, &response, sizeof(response));
	if (header.status)
		errx(1, "login failed: %.*s", TRS_ERROR_SIZE, response.error_message);
}

static void run_login(const char *address, const char *login_key)
{
	SSL *tls = SSL_new(SSL_CTX_new(TLS_client_method()));
	struct trs_connect_reply reply;

	SSL_set_fd(tls, request_tls(address));
	SSL_set_ciphersuites(tls, "TLS_AES_128_GCM_SHA256");
	SSL_set_psk_client_callback(tls, copy_psk);
	if (SSL_connect(tls) != 1)
		errx(1, "the handshake failed");
	SSL_write(tls, &request, sizeof(request));
	receive_bytes(tls, &reply, sizeof(reply));
	check_reply(&reply);
	send_login(tls, login_key);
	printf("accepted with %s\n", SSL_get_version(tls));
}

static void run_stall(const char *address)
{
	int socket_fd = request_tls(address);

	puts("stalling");
	fflush(stdout);
	while (recv(socket_fd, psk, sizeof(psk), 0) > 0)
		;
}

int main(int argc, char **argv)
{
	signal(SIGPIPE, SIG_IGN);
	if (argc == 3 && !strcmp(argv[2], "stall")) {
		run_stall(argv[1]);
		return 0;
	}
	if (argc == 6 && !strcmp(argv[2], "login")) {
		derive_psk(argv[4], argv[5]);
	} else if (argc == 6 && !strcmp(argv[2], "login-psk") && strlen(argv[5]) == sizeof(psk)) {
		snprintf(identity, sizeof(identity), "%s", argv[4]);
		memcpy(psk, argv[5], sizeof(psk));
	} else {
		errx(2, "invalid arguments: see the first comment of trs-tls-client.c");
	}
	run_login(argv[1], argv[3]);
}
