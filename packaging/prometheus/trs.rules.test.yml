# SPDX-License-Identifier: GPL-2.0-or-later
# For "promtool test rules". Each series has one sample a minute.

rule_files:
  - trs.rules.yml

tests:
  - name: a healthy host raises no alert
    interval: 1m
    input_series:
      - series: 'trs_problems'
        values: 0+0x30
      - series: 'node_textfile_mtime_seconds{file="/var/lib/prometheus/node-exporter/trs.prom"}'
        values: 0+60x30
      - series: 'trs_selftest_result{kernel="k",result="fail"}'
        values: 0+0x30
      - series: 'trs_client_path_health{session="s",path="p",health="down"}'
        values: 0+0x30
      - series: 'trs_client_path_reconnects_total{session="s",path="p"}'
        values: 50+0x15 52+0x15
      - series: 'trs_client_path_digest_errors_total{session="s",path="p"}'
        values: 3+0x30
      - series: 'trs_client_disk_state{session="s",export="vol",device="/dev/trs0",state="closed"}'
        values: 0+0x30
      - series: 'trs_client_disk_error_code{session="s",export="vol",device="/dev/trs0",error_code="cache_lost"}'
        values: 0+0x30
      - series: 'trs_client_disk_denied_paths{session="s",export="vol",device="/dev/trs0"}'
        values: 0+0x30
      - series: 'trs_server_session_lost_paths{session="s"}'
        values: 0+0x30
      - series: 'trs_server_path_digest_errors_total{session="s",path="p"}'
        values: 3+0x30
      - series: 'trs_server_export_writers_away{export="vol"}'
        values: 0+0x30
      - series: 'trs_server_export_up{export="vol"}'
        values: 1+0x30
      - series: 'trs_server_export_device_read_only{export="vol"}'
        values: 0+0x30
      - series: 'trs_server_export_data_loss{export="vol"}'
        values: 0+0x30
      - series: 'trs_server_export_errors_total{export="vol"}'
        values: 3+0x30
      - series: 'trs_server_export_latency_seconds_bucket{export="vol",le="0.524288"}'
        values: 0+100x30
      - series: 'trs_server_export_latency_seconds_bucket{export="vol",le="4.194304"}'
        values: 0+100x30
      - series: 'trs_server_export_latency_seconds_bucket{export="vol",le="+Inf"}'
        values: 0+100x30
      - series: 'trs_server_export_latency_seconds_bucket{export="limited",le="0.524288"}'
        values: 0+90x30
      - series: 'trs_server_export_latency_seconds_bucket{export="limited",le="4.194304"}'
        values: 0+100x30
      - series: 'trs_server_export_latency_seconds_bucket{export="limited",le="+Inf"}'
        values: 0+100x30
      - series: 'trs_server_export_throttled_requests{export="limited"}'
        values: 4+0x30
      - series: 'trs_server_export_reads_total{export="vol"}'
        values: 0+3000x30
      - series: 'trs_server_export_writes_total{export="vol"}'
        values: 0+2000x30
      - series: 'trs_server_export_other_ops_total{export="vol"}'
        values: 0+1000x30
      - series: 'trs_server_export_max_iops{export="vol"}'
        values: 0+0x10 200+0x20
      - series: 'trs_server_export_read_bytes_total{export="vol"}'
        values: 0+30000x30
      - series: 'trs_server_export_write_bytes_total{export="vol"}'
        values: 0+30000x30
      - series: 'trs_server_export_max_bandwidth_bytes{export="vol"}'
        values: 0+0x30
      - series: 'trs_server_export_reservation_conflicts_total{export="vol"}'
        values: 0+0x10 5+0x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[30m])
        eval_time: 30m
        exp_samples: []

  - name: each lasting fault raises its alert
    interval: 1m
    input_series:
      - series: 'trs_problems'
        values: 1+0x30
      - series: 'node_textfile_mtime_seconds{file="/var/lib/prometheus/node-exporter/trs.prom"}'
        values: 0+0x30
      - series: 'trs_selftest_result{kernel="k",result="fail"}'
        values: 1+0x30
      - series: 'trs_client_path_health{session="s",path="p",health="down"}'
        values: 1+0x30
      - series: 'trs_client_path_reconnects_total{session="s",path="p"}'
        values: 0+1x30
      - series: 'trs_client_path_digest_errors_total{session="s",path="p"}'
        values: 0+0x15 1+0x15
      - series: 'trs_client_disk_state{session="s",export="vol",device="/dev/trs0",state="closed"}'
        values: 1+0x30
      - series: 'trs_client_disk_error_code{session="s",export="vol",device="/dev/trs0",error_code="cache_lost"}'
        values: 1+0x30
      - series: 'trs_client_disk_denied_paths{session="s",export="vol",device="/dev/trs0"}'
        values: 1+0x30
      - series: 'trs_mirror_state{mirror="a",state="degraded"}'
        values: 1+0x30
      - series: 'trs_mirror_state{mirror="b",state="stale"}'
        values: 1+0x30
      - series: 'trs_server_session_lost_paths{session="s"}'
        values: 1+0x30
      - series: 'trs_server_path_digest_errors_total{session="s",path="p"}'
        values: 0+0x15 1+0x15
      - series: 'trs_server_export_writers_away{export="vol"}'
        values: 1+0x30
      - series: 'trs_server_export_up{export="vol"}'
        values: 0+0x30
      - series: 'trs_server_export_device_read_only{export="vol"}'
        values: 1+0x30
      - series: 'trs_server_export_data_loss{export="vol"}'
        values: 1+0x30
      - series: 'trs_server_export_errors_total{export="vol"}'
        values: 0+0x25 1+0x5
      - series: 'trs_server_export_latency_seconds_bucket{export="vol",le="0.524288"}'
        values: 0+90x30
      - series: 'trs_server_export_latency_seconds_bucket{export="vol",le="4.194304"}'
        values: 0+100x30
      - series: 'trs_server_export_latency_seconds_bucket{export="vol",le="+Inf"}'
        values: 0+100x30
      - series: 'trs_server_export_latency_seconds_bucket{export="limited",le="0.524288"}'
        values: 0+90x30
      - series: 'trs_server_export_latency_seconds_bucket{export="limited",le="4.194304"}'
        values: 0+100x30
      - series: 'trs_server_export_latency_seconds_bucket{export="limited",le="+Inf"}'
        values: 0+100x30
      - series: 'trs_server_export_throttled_requests{export="limited"}'
        values: 4+0x30
      - series: 'trs_server_export_reads_total{export="vol"}'
        values: 0+3000x30
      - series: 'trs_server_export_writes_total{export="vol"}'
        values: 0+2000x30
      - series: 'trs_server_export_other_ops_total{export="vol"}'
        values: 0+1000x30
      - series: 'trs_server_export_max_iops{export="vol"}'
        values: 100+0x30
      - series: 'trs_server_export_read_bytes_total{export="vol"}'
        values: 0+30000x30
      - series: 'trs_server_export_write_bytes_total{export="vol"}'
        values: 0+30000x30
      - series: 'trs_server_export_max_bandwidth_bytes{export="vol"}'
        values: 1000+0x30
      - series: 'trs_server_export_reservation_conflicts_total{export="vol"}'
        values: 0+1x30
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="TrsProblem"}', value: 1 }
          - { labels: '{alertname="TrsMetricsStale"}', value: 1 }
          - { labels: '{alertname="TrsSelftestFailed"}', value: 1 }
          - { labels: '{alertname="TrsPathDown"}', value: 1 }
          - { labels: '{alertname="TrsPathFlapping"}', value: 1 }
          - { labels: '{alertname="TrsClientDigestErrors"}', value: 1 }
          - { labels: '{alertname="TrsDiskBlocked"}', value: 1 }
          - { labels: '{alertname="TrsDiskFailed"}', value: 1 }
          - { labels: '{alertname="TrsDiskPathsDenied"}', value: 1 }
          - { labels: '{alertname="TrsMirrorDegraded"}', value: 1 }
          - { labels: '{alertname="TrsMirrorUnavailable"}', value: 1 }
          - { labels: '{alertname="TrsClientLostPath"}', value: 1 }
          - { labels: '{alertname="TrsServerDigestErrors"}', value: 1 }
          - { labels: '{alertname="TrsWriterAway"}', value: 1 }
          - { labels: '{alertname="TrsExportDown"}', value: 1 }
          - { labels: '{alertname="TrsExportReadOnly"}', value: 1 }
          - { labels: '{alertname="TrsExportDataLoss"}', value: 1 }
          - { labels: '{alertname="TrsExportErrors"}', value: 1 }
          - { labels: '{alertname="TrsExportSlow"}', value: 1 }
          - { labels: '{alertname="TrsExportAtIopsLimit"}', value: 1 }
          - { labels: '{alertname="TrsExportAtBandwidthLimit"}', value: 1 }
          - { labels: '{alertname="TrsReservationConflicts"}', value: 1 }

  - name: a fault of one sample raises only the alerts that have no delay
    interval: 1m
    input_series:
      - series: 'trs_problems{instance="db1"}'
        values: 0 1 0 0
      - series: 'trs_client_path_health{instance="db1",path="p",health="down"}'
        values: 0 1 0 0
      - series: 'trs_client_disk_state{instance="db1",device="/dev/trs0",state="closed"}'
        values: 0 1 0 0
      - series: 'trs_client_disk_error_code{instance="db1",device="/dev/trs1",export="vol",error_code="cache_lost"}'
        values: 0 1 0 0
    promql_expr_test:
      - expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[5m]))
        eval_time: 3m
        exp_samples:
          - { labels: '{alertname="TrsDiskFailed"}', value: 1 }
    alert_rule_test:
      - alertname: TrsDiskFailed
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: critical, instance: db1, device: /dev/trs1, export: vol, error_code: cache_lost }
            exp_annotations:
              summary: /dev/trs1 (vol) on db1 has failed with cache_lost
