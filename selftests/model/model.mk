# SPDX-License-Identifier: GPL-2.0-or-later

TEST_STAGES += test-model
.PHONY: test-model

test-model: ## Search the models for a late write and for an unreported loss
	@bash -c '. lab/common.sh; need_packages spin gcc libc6-dev'
	selftests/model/run
