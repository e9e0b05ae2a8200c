# The Orthanc that the tests run: a PACS for compose.yaml, and the router in deploy/kubernetes.
#   docker build -f docker/orthanc.Dockerfile -t orbitd-orthanc docker
FROM debian:12-slim
RUN apt-get update && apt-get install -y --no-install-recommends curl orthanc \
    && rm -rf /var/lib/apt/lists/* /var/lib/orthanc \
    && install -d -o 10001 -g 10001 -m 700 /var/lib/orthanc
ENV TCP_NODELAY=1
USER 10001:10001
VOLUME /var/lib/orthanc
ENTRYPOINT ["/usr/sbin/Orthanc"]
