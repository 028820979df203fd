# From the top of the checkout: docker build -f packaging/Dockerfile -t sluice .
# Not run: the tests have no container engine.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH VERSION
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -o /out/sluice \
    -ldflags "-s -w -X github.com/sluice-stream/sluice/cmd/sluice/internal/cli.packaged=$VERSION" ./cmd/sluice \
    && mkdir /out/state
RUN CGO_ENABLED=0 go build -o /out/fetch ./packaging/fetch

# The JavaScript interpreter comes through npm.
FROM --platform=$BUILDPLATFORM node:22-slim AS interpreters
COPY --from=build /out/fetch /fetch
RUN /fetch /interpreters

# This has CA certificates, time zones and /tmp, but no shell for an exec source.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/sluice /usr/bin/sluice
COPY --from=build --chown=65532:65532 /out/state /var/lib/sluice
COPY --from=interpreters /interpreters /usr/share/sluice/interpreters
COPY LICENSE /usr/share/doc/sluice/copyright
USER 65532:65532
WORKDIR /var/lib/sluice
ENTRYPOINT ["/usr/bin/sluice"]
CMD ["run", "/etc/sluice/agent.toml"]
