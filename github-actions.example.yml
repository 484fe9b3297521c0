# A release with nacosctl. Copy it to .github/workflows/release.yml.
#
# Edit the lines marked YOURS. The runners need nacosctl and a route to Nacos. In the repository's settings, add:
#   variables     NACOS_SERVER_ADDR, NACOSCTL_SERVICE and NACOS_USERNAME
#                 RELEASE_BY, if it is roll: restart the instances in place, with no spare hosts and no labels.
#                 Otherwise the new version starts beside the old one, and a rollback takes seconds.
#   secrets       NACOS_PASSWORD and, if you like, NACOSCTL_NOTIFY
#   environments  production, with required reviewers; standby, with a wait timer of 60 minutes

name: release

on:
  push:
    branches: [main]
  workflow_dispatch: # "Run workflow" is the rollback button

permissions:
  contents: read

env:
  NACOS_SERVER_ADDR: ${{ vars.NACOS_SERVER_ADDR }}
  NACOSCTL_SERVICE: ${{ vars.NACOSCTL_SERVICE }}
  NACOS_USERNAME: ${{ vars.NACOS_USERNAME }}
  NACOS_PASSWORD: ${{ secrets.NACOS_PASSWORD }}
  NACOSCTL_NOTIFY: ${{ secrets.NACOSCTL_NOTIFY }}
  NACOSCTL_STANDBY: 1h
  # Never reused, so that no run can take another's release for its own.
  NEW_VERSION: r${{ github.run_number }}
  # Set it to true only if the service has the companion (the agent needs no rebuild). Without that,
  # a version that starts offline is held online only by a switch, which Nacos can forget.
  START_OFFLINE: "false"
  # A command, such as ./ci/smoke-test.sh, that calls the gateway with the header in NACOSCTL_PREVIEW_HEADER.
  # It needs START_OFFLINE, and reaches the new version before any user does.
  SMOKE_TEST: ""
  # A step is whole instances unless every consumer honours weights. 50 works with one of each.
  CANARY_PERCENT: "50"
  CANARY_BAKE: 5m
  HEALTH_PATH: /actuator/health

jobs:
  # The version to replace. A job of its own, so that "Re-run failed jobs" keeps it.
  prepare:
    if: github.event_name == 'push' && vars.RELEASE_BY != 'roll'
    runs-on: self-hosted
    outputs:
      live: ${{ steps.status.outputs.RELEASE_LIVE }}
    steps:
      - uses: actions/checkout@v4
      - id: status
        run: nacosctl status --dotenv "$GITHUB_OUTPUT"

  canary:
    needs: prepare
    runs-on: self-hosted
    # One such job at a time. Between jobs, nacosctl refuses a second release while a canary serves.
    concurrency: release
    env:
      OLD_VERSION: ${{ needs.prepare.outputs.live }}
    steps:
      - uses: actions/checkout@v4
      # YOURS: start the new version beside the old one, with its label:
      #   spring.cloud.nacos.discovery.metadata.version=$NEW_VERSION
      # and, only if START_OFFLINE is true:
      #   spring.cloud.nacos.discovery.instance-enabled=false
      - run: ./ci/deploy.sh "$NEW_VERSION"
      - run: nacosctl wait --version "$NEW_VERSION" --ready
      - run: >-
          nacosctl promote --version "$NEW_VERSION" --expect-live "$OLD_VERSION"
          --until "$CANARY_PERCENT" --bake "$CANARY_BAKE" --check-http "$HEALTH_PATH"
          ${SMOKE_TEST:+--check-preview "$SMOKE_TEST"}

  promote:
    needs: [prepare, canary]
    runs-on: self-hosted
    environment: production # the approval
    concurrency: release
    env:
      OLD_VERSION: ${{ needs.prepare.outputs.live }}
    steps:
      - uses: actions/checkout@v4
      - run: nacosctl promote --version "$NEW_VERSION" --expect-live "$OLD_VERSION" --check-http "$HEALTH_PATH"

  # Failed, cancelled or declined. With --version it undoes this run's release and no other.
  undo:
    needs: promote
    if: always() && github.event_name == 'push' && vars.RELEASE_BY != 'roll' && needs.promote.result != 'success'
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: nacosctl rollback --version "$NEW_VERSION"
      # A version that started online serves even if its release never began.
      - if: env.START_OFFLINE != 'true'
        run: nacosctl offline --version "$NEW_VERSION"

  # After a rollback this job fails and powers nothing off.
  retire:
    needs: [prepare, promote]
    runs-on: self-hosted
    environment: standby
    env:
      OLD_VERSION: ${{ needs.prepare.outputs.live }}
    steps:
      - uses: actions/checkout@v4
      - run: nacosctl retire --version "$OLD_VERSION" --wait
      # YOURS: stop the old version.
      - run: ./ci/power-off.sh "$OLD_VERSION"

  # It undoes its own failures. After a cancel, run it again or roll back.
  roll:
    if: github.event_name == 'push' && vars.RELEASE_BY == 'roll'
    runs-on: self-hosted
    concurrency: release
    steps:
      - uses: actions/checkout@v4
      # YOURS: update.sh restarts the instance at $NACOSCTL_IP with the new build, and restore.sh with the old one.
      - run: >-
          nacosctl roll --exec ./ci/update.sh --undo-exec ./ci/restore.sh
          --bake "$CANARY_BAKE" --check-http "$HEALTH_PATH"

  # In no concurrency group, so it waits for no release.
  rollback:
    if: github.event_name == 'workflow_dispatch'
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: nacosctl rollback --undo-exec ./ci/restore.sh # the script is run only after a roll
