#!/bin/bash
# The head's service: follows the plan, reports as a worker would, and opens the feed.
# shellcheck source-path=SCRIPTDIR
source "${0%/*}/common.sh"
source "${0%/*}/job.sh"

# Each report costs the head an SSH handshake, so the more workers there are, the more seldom each one reports.
pace_reports() {
  local reports=("$FEED"/reports/*) interval
  interval=$((2 + ${#reports[@]} / 5))
  interval=$((interval < 60 ? interval : 60))
  [ "$interval" = "$(order interval)" ] || give_order interval "$interval"
}

for ((round = 0; ; round++)); do
  store_if_changed "$RUN/orders" "$(cd "$FEED/orders" && exec grep -H "" -- *)"
  tend_job head
  store_if_changed "$RUN/report" "$(compose_report "$(order call)" head)"
  ((round % 60)) || find "$FEED/reports" -type f -mmin +10 -delete
  pace_reports
  # Only now, so that after a reboot no worker hears of the old epoch.
  ((round)) || systemctl start muster-feed.service
  sleep 1
done
