# SPDX-License-Identifier: GPL-2.0-or-later

VERSION := $(file <VERSION)
DKMS_DIR := $(DESTDIR)/usr/src/trs-$(VERSION)
LIBEXEC_DIR := $(DESTDIR)/usr/libexec/trs

TEST_STAGES += test-packaging
.PHONY: deb rpm repo install-dkms install-initramfs install-selftests
.PHONY: test-packaging test-packages

deb: ## Build the Debian packages into build/packages
	@packaging/build deb

rpm: ## Build the rpm packages into build/packages
	@packaging/build rpm

repo: deb ## Make build/packages an apt repository
	@packaging/build repo

install-dkms:
	install -d $(DKMS_DIR)/dkms
	cp -r Kbuild VERSION blkdev compat multipath sysfs transport packaging/dkms/Makefile $(DKMS_DIR)
	install packaging/dkms/check-rdma-stack packaging/dkms/notify-selftest $(DKMS_DIR)/dkms
	sed 's/#MODULE_VERSION#/$(VERSION)/' dkms.conf >$(DKMS_DIR)/dkms.conf

install-initramfs:
	install -D packaging/initramfs/hook $(DESTDIR)/usr/share/initramfs-tools/hooks/trs
	install -D -t $(DESTDIR)$(libexecdir)/trs-utils packaging/initramfs/refresh-initramfs
	install -D -m 644 -t $(DESTDIR)$(unitdir) packaging/initramfs/trs-initramfs.*

install-selftests:
	install -D -t $(LIBEXEC_DIR) packaging/selftest/selftest*
	install -m 644 packaging/selftest/modules.sh $(LIBEXEC_DIR)
	install -D -m 644 -t $(DESTDIR)$(unitdir) packaging/selftest/trs-selftest.service
	install -D -t $(LIBEXEC_DIR)/selftests selftests/run selftests/check-hardware
	install -D -t $(LIBEXEC_DIR)/selftests/cases/io selftests/cases/io/safe.test.sh
	install -D -m 644 -t $(LIBEXEC_DIR)/selftests/lib selftests/lib/checks.sh selftests/lib/tap.sh \
		$(addprefix selftests/lib/,real-host.sh client.sh hardware-cases.sh hardware-report.sh)

test-packaging:
	@packaging/tests/run lint dkms

test-packages: ## Test the packages in full: boot, upgrades, rpm, Debian 13 and arm64
	@packaging/tests/run
