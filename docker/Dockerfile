# From the root of the checkout:
#   docker build -f docker/Dockerfile -t orbitd .
#   docker build -f docker/Dockerfile -t orbitd:cuda --build-arg CUDA=1 .
FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl make zstd
ARG CUDA=0
WORKDIR /src
COPY . .
RUN make package CUDA="$CUDA" BUILD=build \
    && mkdir /opt/orbitd \
    && tar -xf build/orbitd-*.tar.zst -C /opt/orbitd --strip-components 1

# The package holds CUDA's libraries too. NVIDIA's container runtime adds the driver.
FROM debian:12-slim
COPY --from=build /opt/orbitd /opt/orbitd
RUN useradd --uid 10001 --no-create-home orbitd \
    && install -d -o orbitd -g orbitd -m 700 /var/lib/orbitd
ENV PATH=/opt/orbitd/bin:$PATH NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001:10001
VOLUME /var/lib/orbitd
EXPOSE 11112 8112
ENTRYPOINT ["orbitd"]
CMD ["serve", "--config", "/etc/orbitd/orbitd.yaml"]
