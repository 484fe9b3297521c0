# nacosctl as the image of a pipeline job: docker build -t REGISTRY/nacosctl:0.1.0 .
FROM python:3.13-slim

COPY pyproject.toml README.md LICENSE /tmp/source/
COPY nacosctl /tmp/source/nacosctl
RUN pip install --no-cache-dir "/tmp/source[notify]" && rm -r /tmp/source

# No ENTRYPOINT, because runners start a shell in the image.
CMD ["nacosctl", "--help"]
