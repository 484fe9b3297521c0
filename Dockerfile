# nacosctl as the image of a pipeline job: docker build -t REGISTRY/nacosctl:0.1.0 .
FROM maven:3.9-eclipse-temurin-17 AS agent

COPY spring-boot-starter /tmp/source
RUN mvn --batch-mode --file /tmp/source -Dmaven.test.skip=true package

FROM python:3.13-slim

COPY pyproject.toml README.md LICENSE /tmp/source/
COPY nacosctl /tmp/source/nacosctl
RUN pip install --no-cache-dir "/tmp/source[notify]" && rm -r /tmp/source

# For an application's image, or a deploy script, to copy.
COPY --from=agent /tmp/source/target/nacosctl-agent.jar /opt/nacosctl/

# No ENTRYPOINT, because runners start a shell in the image.
CMD ["nacosctl", "--help"]
