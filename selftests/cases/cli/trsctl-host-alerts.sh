# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Cases of trsctl-host.sh: the Prometheus alert rules.

RULES=$TOP/packaging/prometheus/trs.rules.yml
RULE_TESTS=$TOP/packaging/prometheus/trs.rules.test.yml

test_the_alert_rules_pass_promtool() {
	local alert

	assert_output 0 '*SUCCESS*' "$PROMTOOL" check rules "$RULES"
	assert_output 0 '*SUCCESS*' "$PROMTOOL" test rules "$RULE_TESTS"
	while read -r alert; do
		grep -qF "{alertname=\"$alert\"}" "$RULE_TESTS" || fail "no test raises $alert"
		grep -qF "| \`$alert\` |" "$TOP/docs/monitoring.md" || fail "$alert is undocumented"
	done < <(sed -n 's/^ *- alert: //p' "$RULES")
}

make_fake_host() {
	local path

	make_fake_session s
	make_fake_disk trs0 s vol
	make_fake_tenant vol 100
	write_files "$SERVER/s" dialect=native clt_hostname=db1 lost_path_count=0
	make_fake_path "$SERVER/s/paths/$PATH0"
	for path in {"$CLIENT","$SERVER"}/s/paths/"$PATH0"; do
		printf '%s 0\n' reconnects digest_errors >>"$path/stats/totals"
	done
	write_files "$ETC/mirrors.d" db.conf=$'leg = a/vol\nleg = b/vol'
	make_fake_modules "$KERNEL" A
}

# Also each value that a rule selects, as in NAME{LABEL="A"} or NAME{LABEL=~"A|B"}.
test_every_metric_of_the_alert_rules_exists() {
	local name label values value count=0

	make_fake_host
	trsctl metrics >"$SCRATCH/metrics"
	while IFS='{="' read -r name label _ values _; do
		count=$((count + 1))
		grep -q "^${name}[{ ]" "$SCRATCH/metrics" || fail "trsctl metrics lacks $name"
		for value in ${values//|/ }; do
			grep -q "^$name{.*$label=\"$value\"" "$SCRATCH/metrics" ||
				fail "$name has no series with $label=$value"
		done
	done < <(grep -oE '\btrs_[a-z_]+(\{[a-z_]+=~?"[^"]*")?' "$RULES")
	assert_true "$count > 10" "the number of metrics in the rules"
}
