# docs/install.md says how to run the image.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go run ./internal/release --platform "linux/$(go env GOARCH)" --out /out/dist
RUN mkdir -p /out/root/opt/deltasql /out/root/etc/ssl/certs /out/data \
 && mkdir -m 1777 /out/root/tmp \
 && tar -xzf /out/dist/deltasql-*.tar.gz -C /out/root/opt/deltasql --strip-components=1 \
 && cp /etc/ssl/certs/ca-certificates.crt /out/root/etc/ssl/certs/ \
 && echo 'deltasql:x:65532:65532::/home/deltasql:/sbin/nologin' >/out/root/etc/passwd \
 && echo 'deltasql:x:65532:' >/out/root/etc/group

FROM scratch
COPY --from=build /out/root/ /
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
WORKDIR /opt/deltasql
# A published port does not reach a container's loopback address. So the server needs a password, and TLS or --allow-plaintext.
ENV PATH=/opt/deltasql DELTASQL_DATA_DIR=/data DELTASQL_LISTEN=0.0.0.0:15432 DELTASQL_HTTP=0.0.0.0:15480
VOLUME /data
EXPOSE 15432 15480
ENTRYPOINT ["deltasqld"]
