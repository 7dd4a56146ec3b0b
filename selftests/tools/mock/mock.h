/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The mock's commands. Each returns if its checks pass, and otherwise exits with a message. */
#ifndef MOCK_H
#define MOCK_H

#include "conn.h"

/* @args ends with nullptr; main.c lists them. */
void run_client_violations(char **args);
void run_handshake_checks(char **args);
void run_access_checks(char **args);
void run_label_checks(char **args);
void run_stale_data_checks(char **args);
void run_auth_checks(char **args);
void run_exhaust_pending(char **args);
void run_skip_login(char **args);
void run_connect_denied(char **args);
void run_occupy_port(char **args);
void run_ibtrs_checks(char **args);
void run_server(char **args);

/* The inputs of one end's authentication response. */
struct auth_input {
	const char *secret;
	bool by_server;
	struct sockaddr *client_address, *server_address;
	const struct trs_connect_request *request;
	const struct trs_login_request *login_request;
	const struct trs_login_response *login_response;
};

void compute_auth_response(const struct auth_input *auth_input, u8 *mac);

#endif
