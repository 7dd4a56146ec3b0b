# SPDX-License-Identifier: GPL-2.0-or-later

PREFIX ?= /usr
sbindir ?= $(PREFIX)/sbin
libexecdir ?= $(PREFIX)/libexec
mandir ?= $(PREFIX)/share/man
datadir ?= $(PREFIX)/share
completiondir ?= $(PREFIX)/share/bash-completion/completions
udevrulesdir ?= $(PREFIX)/lib/udev/rules.d
unitdir ?= $(PREFIX)/lib/systemd/system

PKG_CONFIG ?= pkg-config
CLI_LIBRARIES := librdmacm libibverbs libudev libkmod smartcols inih json-c libkeyutils uuid
CLI_PACKAGES := pkg-config librdmacm-dev libibverbs-dev libudev-dev libkmod-dev \
	libsmartcols-dev libinih-dev libjson-c-dev libkeyutils-dev uuid-dev
CLI_VERSION := $(file <VERSION)
CLI_SOURCES := $(wildcard cli/*.c cli/*/*.c)
CLI_OBJECTS := $(CLI_SOURCES:%.c=build/%.o)
CLI_CPPFLAGS = -Icli -I. -D_GNU_SOURCE -DTRS_VERSION='"$(CLI_VERSION)"' \
	$(shell $(PKG_CONFIG) --cflags $(CLI_LIBRARIES))
# sparse cannot parse C23. GCC's analyzer and these warnings replace it.
CLI_LINT_FLAGS := -fanalyzer -Wmissing-prototypes -Wmissing-variable-declarations \
	-Wzero-as-null-pointer-constant -Wshadow -Wvla -Wundef -Wlogical-op -Wduplicated-cond
CLI_UNITS := $(addprefix packaging/systemd/trs-,exports.service maps.service stop.service \
	stop-prepare.service mirrors.service)

PROGRAMS += build/bin/trsctl
LINT_STAGES += lint-cli
TEST_STAGES += test-cli

.PHONY: cli-libraries install-cli lint-cli test-cli

cli-libraries:
	@$(PKG_CONFIG) --exists $(CLI_LIBRARIES) 2>/dev/null || \
		bash -c '. lab/common.sh; need_packages $(CLI_PACKAGES)'

build/cli/%.o: cli/%.c VERSION | cli-libraries
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CLI_CPPFLAGS) $(CFLAGS) $(WARNINGS) -MMD -MP -c -o $@ $<

-include $(CLI_OBJECTS:.o=.d)

# Packages index debug information by build ID, which not every GCC emits by default.
build/bin/trsctl: $(CLI_OBJECTS) | build/bin
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--build-id -o $@ $^ \
		$(shell $(PKG_CONFIG) --libs $(CLI_LIBRARIES))

build/cli/trsctl.8: cli/trsctl.8 VERSION
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(CLI_VERSION)/' $< >$@

# For check-hardware. The lab's copy is static, which packages must not be.
build/cli/trs-io: selftests/tools/trs-io.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) -Wl,--build-id -pthread -o $@ $<

install-cli: build/bin/trsctl build/cli/trs-io build/cli/trsctl.8 ## Install trsctl, its udev rules and its units under DESTDIR
	install -D -m 755 -t $(DESTDIR)$(sbindir) build/bin/trsctl
	install -D -m 644 -t $(DESTDIR)$(mandir)/man8 build/cli/trsctl.8
	install -D -m 644 cli/completion.bash $(DESTDIR)$(completiondir)/trsctl
	install -D -m 644 -t $(DESTDIR)$(udevrulesdir) packaging/udev/*.rules
	install -D -m 644 -t $(DESTDIR)$(datadir)/trs/prometheus packaging/prometheus/trs.rules.yml
	install -D -m 644 -t $(DESTDIR)$(unitdir) $(CLI_UNITS)
	install -D -m 755 -t $(DESTDIR)$(libexecdir)/trs-utils packaging/lvm/lvm-filter build/cli/trs-io

lint-cli: | cli-libraries
	bash -c '. lab/common.sh; need_packages man-db'
	printf '%s\n' $(CLI_SOURCES) | xargs -n 1 -P "$$(nproc)" \
		$(CC) $(CLI_CPPFLAGS) $(CFLAGS) -O0 $(WARNINGS) $(CLI_LINT_FLAGS) -S -o /dev/null
	! man --warnings --local-file cli/trsctl.8 2>&1 >/dev/null | grep .

test-cli: build/bin/trsctl ## Test trsctl with no driver
	cli/test
