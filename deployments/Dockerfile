# The release command lays out this image's files:
#
#   go run ./deployments/release
#   docker build -f deployments/Dockerfile -t kehai:dev dist/image
#
# Nothing runs during the build, so --platform needs no emulator.
FROM scratch
ARG TARGETARCH
COPY ${TARGETARCH}/ /
# A Docker volume mounted at either takes this owner, so the user can write to it.
COPY --chown=65532:65532 data/ /data/
COPY --chown=65532:65532 data/ /state/
ENV PATH=/usr/bin
USER 65532:65532
LABEL org.opencontainers.image.title=Kehai org.opencontainers.image.licenses=MIT
CMD ["kehai"]
