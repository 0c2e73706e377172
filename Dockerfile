# The same image as `make image` builds without Docker.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=dev COMMIT=unknown
RUN GOOS=$TARGETOS GOARCH=$TARGETARCH make build VERSION=$VERSION COMMIT=$COMMIT

FROM scratch
COPY --from=build /src/bin/driftd /driftd
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/driftd"]
