# A release with nacosctl, for GitLab 17.1 or later. Copy it to .gitlab-ci.yml.
#
# Choose RELEASE_BY, and edit its lines marked YOURS. Under Settings > CI/CD > Variables, set:
#   NACOSCTL_IMAGE                    an image built from nacosctl's Dockerfile
#   NACOS_SERVER_ADDR, NACOSCTL_SERVICE   or put server and service in nacosctl.toml
#   NACOS_USERNAME, NACOS_PASSWORD    mask and protect the password
#   NACOSCTL_NOTIFY                   optional; mask and protect it too

stages: [prepare, deploy, canary, promote, retire]

variables:
  # promote: start the new version beside the old one, and switch. It needs room for both, and rolls back in seconds.
  # roll: restart the instances in place, a few at a time. It needs no spare hosts and no labels.
  RELEASE_BY: promote
  # Never reused, so that no pipeline can take another's release for its own.
  NEW_VERSION: $CI_PIPELINE_IID-$CI_COMMIT_SHORT_SHA
  # Set it to true only if the service has the companion (the agent needs no rebuild). Without that,
  # a version that starts offline is held online only by a switch, which Nacos can forget.
  START_OFFLINE: "false"
  # A command, such as ./ci/smoke-test.sh, that calls the gateway with the header in NACOSCTL_PREVIEW_HEADER.
  # It needs START_OFFLINE, and reaches the new version before any user does.
  SMOKE_TEST: ""
  # A step is whole instances unless every consumer honours weights. 50 works with one of each.
  CANARY_PERCENT: "50"
  CANARY_BAKE: 5m
  CANARY_GATE: --check-http /actuator/health
  NACOSCTL_STANDBY: 1h
  NACOSCTL_SUMMARY: release.md

.nacosctl:
  image: $NACOSCTL_IMAGE
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $RELEASE_BY == "promote"
  artifacts:
    when: always
    paths: [release.md]

.release:
  extends: .nacosctl
  # One such job at a time. Between jobs, nacosctl refuses a second release while a canary serves.
  resource_group: release
  timeout: 1h
  variables:
    RUNNER_SCRIPT_TIMEOUT: 50m # leaves time for after_script
  after_script:
    # Failed or cancelled. With --version it undoes this pipeline's release and no other.
    - if [ "$CI_JOB_STATUS" != success ]; then nacosctl rollback --version "$NEW_VERSION"; fi
    # A version that started online serves even if its release never began.
    - if [ "$CI_JOB_STATUS" != success ] && [ "$START_OFFLINE" != true ]; then nacosctl offline --version "$NEW_VERSION"; fi

# Gives later jobs RELEASE_LIVE, the version to replace. A job of its own, so that their retries keep it.
prepare:
  extends: .nacosctl
  stage: prepare
  resource_group: release
  script:
    - nacosctl status --dotenv release.env
  artifacts:
    paths: [release.env]
    reports:
      dotenv: release.env

deploy:
  extends: .release
  stage: deploy
  script:
    # YOURS: start the new version beside the old one, with its label:
    #   spring.cloud.nacos.discovery.metadata.version=$NEW_VERSION
    # and, only if START_OFFLINE is true:
    #   spring.cloud.nacos.discovery.instance-enabled=false
    - ./ci/deploy.sh "$NEW_VERSION"
    - nacosctl wait --version "$NEW_VERSION" --ready

canary:
  extends: .release
  stage: canary
  script:
    - >-
      nacosctl promote --version "$NEW_VERSION" --expect-live "$RELEASE_LIVE"
      --until "$CANARY_PERCENT" --bake "$CANARY_BAKE" $CANARY_GATE
      ${SMOKE_TEST:+--check-preview "$SMOKE_TEST"}

# The approval. To decline, run rollback.
promote:
  extends: .release
  stage: promote
  when: manual
  allow_failure: false
  script:
    - nacosctl promote --version "$NEW_VERSION" --expect-live "$RELEASE_LIVE" $CANARY_GATE

# The button. With no needs and no resource_group, it waits for nothing.
rollback:
  extends: .nacosctl
  stage: promote
  needs: []
  when: manual
  allow_failure: true
  script:
    - nacosctl rollback --version "$NEW_VERSION"

# The delay is the standby, spent without a runner. After a rollback this job fails and powers nothing off.
retire:
  extends: .nacosctl
  stage: retire
  when: delayed
  start_in: 1 hour
  script:
    - nacosctl retire --version "$RELEASE_LIVE" --wait
    # YOURS: stop the old version.
    - ./ci/power-off.sh "$RELEASE_LIVE"

.by-roll:
  extends: .nacosctl
  stage: deploy
  timeout: 2h
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $RELEASE_BY == "roll"

# It undoes its own failures. After a cancel, retry it or run undo-roll.
# YOURS: update.sh restarts the instance at $NACOSCTL_IP with the new build, and restore.sh with the old one.
roll:
  extends: .by-roll
  resource_group: release
  script:
    - nacosctl roll --exec ./ci/update.sh --undo-exec ./ci/restore.sh --bake "$CANARY_BAKE" $CANARY_GATE

undo-roll:
  extends: .by-roll
  needs: []
  when: manual
  allow_failure: true
  script:
    - nacosctl rollback --undo-exec ./ci/restore.sh
