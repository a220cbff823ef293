FROM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=unknown
RUN CGO_ENABLED=1 go build -trimpath -ldflags "-s -w -X rouse/internal/version.release=${VERSION}" -o /rouse ./cmd/rouse

FROM debian:trixie-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates curl \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --home-dir /data rouse \
 && install -d -o rouse -g rouse -m 0700 /data
COPY --from=build /rouse /usr/local/bin/rouse
USER 10001
WORKDIR /data
ENV ROUSE_ADDR=0.0.0.0:8080 ROUSE_DATA=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["curl", "-fsS", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["rouse"]
CMD ["serve"]
