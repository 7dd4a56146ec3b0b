// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * lab-agent PORT...: runs the commands that arrive on serial ports, with one thread per port.
 *
 * A call ends when its command does. Its background processes keep running, and their output
 * is discarded.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "frame.h"

/* STDOUT and STDERR equal their frame types. */
enum { PORT, STDOUT, STDERR, PROCESS, WATCH_COUNT };

struct job {
	struct pollfd watch[WATCH_COUNT];
	struct frame reply;
	pid_t pid;
};

static void start_thread(void *(*function)(void *), void *arg)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, arg))
		errx(1, "pthread_create failed");
	pthread_detach(thread);
}

/* One argument is a script for bash; several are a program and its arguments. */
static int spawn_command(struct job *job, struct frame *request,
			 posix_spawn_file_actions_t *files)
{
	char **argv = calloc(request->len + 3, sizeof(*argv));
	posix_spawnattr_t attr;
	int argc = 0, error;

	if (!argv)
		return ENOMEM;
	for (char *arg = request->data; arg < request->data + request->len; arg += strlen(arg) + 1)
		argv[argc++] = arg;
	if (argc <= 1) {
		argv[0] = "bash";
		argv[1] = "-c";
		argv[2] = request->data;
	}
	posix_spawnattr_init(&attr);
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSID);
	error = posix_spawnp(&job->pid, argv[0], files, &attr, argv, environ);
	free(argv);
	return error;
}

static void start_job(struct job *job, struct frame *request)
{
	posix_spawn_file_actions_t files;
	int pipes[WATCH_COUNT][2], error;

	posix_spawn_file_actions_init(&files);
	for (int i = STDOUT; i <= STDERR; i++) {
		if (pipe2(pipes[i], O_CLOEXEC))
			err(1, "pipe");
		posix_spawn_file_actions_adddup2(&files, pipes[i][1], i);
		job->watch[i].fd = pipes[i][0];
	}
	error = spawn_command(job, request, &files);
	posix_spawn_file_actions_destroy(&files);
	if (error) {
		dprintf(pipes[STDERR][1], "%.200s: %s\n", request->data, strerror(error));
		job->pid = 0;
	}
	job->watch[PROCESS].fd = error ? -1 : pidfd_open(job->pid, 0);
	close(pipes[STDOUT][1]);
	close(pipes[STDERR][1]);
}

static void close_watched_fd(struct job *job, int index)
{
	close(job->watch[index].fd);
	job->watch[index].fd = -1;
}

static void send_reply(struct job *job, enum frame_type type, size_t len)
{
	job->reply.type = type;
	job->reply.len = len;
	if (job->watch[PORT].fd >= 0)
		frame_write(job->watch[PORT].fd, &job->reply);
}

static ssize_t forward_output(struct job *job, int stream)
{
	ssize_t len = read(job->watch[stream].fd, job->reply.data, sizeof(job->reply.data));

	if (len > 0)
		send_reply(job, stream, len);
	else
		close_watched_fd(job, stream);
	return len;
}

static void wait_and_forward(struct job *job)
{
	poll(job->watch, WATCH_COUNT, -1);
	for (int i = STDOUT; i <= STDERR; i++)
		if (job->watch[i].revents)
			forward_output(job, i);
}

static int reap_process(struct job *job)
{
	int status;

	if (!job->pid)
		return 127;
	waitpid(job->pid, &status, 0);
	job->pid = 0;
	close_watched_fd(job, PROCESS);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* Sends no more than is in the pipes now, since a background job may write indefinitely. */
static void finish_job(struct job *job)
{
	for (int i = STDOUT; i <= STDERR; i++) {
		int pending = 0;

		ioctl(job->watch[i].fd, FIONREAD, &pending);
		while (pending > 0)
			pending -= forward_output(job, i);
	}
	job->reply.data[0] = reap_process(job);
	send_reply(job, FRAME_EXIT, 1);
}

static void *drain_job(void *arg)
{
	struct job *job = arg;

	job->watch[PORT].fd = -1;
	if (job->pid)
		close_watched_fd(job, PROCESS);
	while (job->watch[STDOUT].fd >= 0 || job->watch[STDERR].fd >= 0)
		wait_and_forward(job);
	reap_process(job);
	free(job);
	return NULL;
}

static void run_job(int port, struct frame *request)
{
	struct job *job = calloc(1, sizeof(*job));

	if (!job)
		err(1, "calloc");
	for (int i = 0; i < WATCH_COUNT; i++)
		job->watch[i].events = POLLIN;
	job->watch[PORT].fd = port;
	job->reply.tag = request->reply_tag;
	start_job(job, request);
	while (job->pid && !job->watch[PROCESS].revents && !job->watch[PORT].revents)
		wait_and_forward(job);
	/* Input on the port means that the caller has canceled the call or exited. */
	if (job->watch[PORT].revents)
		kill(-job->pid, SIGKILL);
	else
		finish_job(job);
	start_thread(drain_job, job);
}

static void *serve_port(void *path)
{
	int port = open(path, O_RDWR | O_CLOEXEC);
	struct frame request;

	if (port < 0)
		err(1, "%s", (char *)path);
	for (;;) {
		if (!frame_read(port, REQUEST_TAG, &request))
			usleep(20000);	/* the port has no peer yet */
		else if (request.type == FRAME_RUN)
			run_job(port, &request);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		start_thread(serve_port, argv[i]);
	pthread_exit(NULL);
}
