# SPDX-License-Identifier: GPL-2.0-or-later
# Alert rules for the output of "trsctl metrics".

groups:
  - name: trs
    rules:
      - alert: TrsProblem
        expr: trs_problems > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "trsctl status lists {{ $value }} problems on {{ $labels.instance }}"
      - alert: TrsMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?trs[.]prom"} > 600
        labels:
          severity: warning
        annotations:
          summary: "trs.prom on {{ $labels.instance }} is no longer updated"
      - alert: TrsSelftestFailed
        expr: trs_selftest_result{result="fail"} == 1
        labels:
          severity: warning
        annotations:
          summary: "The selftest failed for kernel {{ $labels.kernel }} on {{ $labels.instance }}"

  - name: trs-client
    rules:
      - alert: TrsPathDown
        expr: trs_client_path_health{health="down"} == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "Path {{ $labels.path }} of {{ $labels.instance }} is down"
      - alert: TrsPathFlapping
        expr: increase(trs_client_path_reconnects_total[15m]) > 5
        labels:
          severity: warning
        annotations:
          summary: "Path {{ $labels.path }} of {{ $labels.instance }} keeps reconnecting"
      - alert: TrsClientDigestErrors
        expr: increase(trs_client_path_digest_errors_total[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: "Path {{ $labels.path }} of {{ $labels.instance }} received corrupt data"
      - alert: TrsDiskBlocked
        expr: trs_client_disk_state{state="closed"} == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "I/O to {{ $labels.device }} ({{ $labels.export }}) on {{ $labels.instance }} is blocked"
      - alert: TrsDiskFailed
        expr: trs_client_disk_error_code == 1
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} ({{ $labels.export }}) on {{ $labels.instance }} has failed with {{ $labels.error_code }}"
      - alert: TrsDiskPathsDenied
        expr: trs_client_disk_denied_paths > 0
        for: 10m
        labels:
          severity: info
        annotations:
          summary: "The export of {{ $labels.device }} on {{ $labels.instance }} denies {{ $value }} of its paths"

  - name: trs-server
    rules:
      - alert: TrsMirrorDegraded
        expr: trs_mirror_state{state="degraded"} == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "Mirror {{ $labels.mirror }} on {{ $labels.instance }} has lost a leg"
      - alert: TrsMirrorUnavailable
        expr: trs_mirror_state{state=~"blocked|stale|failed"} == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "Mirror {{ $labels.mirror }} on {{ $labels.instance }} is {{ $labels.state }}"
      - alert: TrsClientLostPath
        expr: trs_server_session_lost_paths > 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "Client {{ $labels.session }} of {{ $labels.instance }} has lost {{ $value }} of its paths"
      - alert: TrsServerDigestErrors
        expr: increase(trs_server_path_digest_errors_total[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: "Path {{ $labels.path }} of {{ $labels.instance }} received corrupt data"
      - alert: TrsWriterAway
        expr: trs_server_export_writers_away > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "A writer of export {{ $labels.export }} on {{ $labels.instance }} is not connected"
      - alert: TrsExportDown
        expr: trs_server_export_up == 0
        labels:
          severity: critical
        annotations:
          summary: "Export {{ $labels.export }} on {{ $labels.instance }} has lost its device"
      - alert: TrsExportReadOnly
        expr: trs_server_export_device_read_only == 1
        labels:
          severity: critical
        annotations:
          summary: "The device of export {{ $labels.export }} on {{ $labels.instance }} has become read-only"
      - alert: TrsExportDataLoss
        expr: trs_server_export_data_loss == 1
        labels:
          severity: critical
        annotations:
          summary: "Export {{ $labels.export }} on {{ $labels.instance }} may have lost acknowledged writes"
      - alert: TrsExportErrors
        expr: increase(trs_server_export_errors_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "Export {{ $labels.export }} on {{ $labels.instance }} fails requests"
      - alert: TrsExportSlow
        expr: |
          histogram_quantile(0.99, rate(trs_server_export_latency_seconds_bucket[5m])) > 1
            unless max_over_time(trs_server_export_throttled_requests[5m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "1% of the requests of export {{ $labels.export }} on {{ $labels.instance }} take over 1 s"
      - alert: TrsExportAtIopsLimit
        expr: |
          (rate(trs_server_export_reads_total[5m]) + rate(trs_server_export_writes_total[5m])
            + rate(trs_server_export_other_ops_total[5m])) / (trs_server_export_max_iops > 0) > 0.9
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "Export {{ $labels.export }} on {{ $labels.instance }} runs at its max_iops"
      - alert: TrsExportAtBandwidthLimit
        expr: |
          (rate(trs_server_export_read_bytes_total[5m]) + rate(trs_server_export_write_bytes_total[5m]))
            / (trs_server_export_max_bandwidth_bytes > 0) > 0.9
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "Export {{ $labels.export }} on {{ $labels.instance }} runs at its max_bandwidth"
      - alert: TrsReservationConflicts
        expr: increase(trs_server_export_reservation_conflicts_total[5m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "A reservation keeps rejecting I/O to export {{ $labels.export }} on {{ $labels.instance }}"
