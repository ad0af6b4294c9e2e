# Both bases must be the same Debian release, since Node is copied from one into the other.
# It must have git 2.45 or later, to read a checkout whose refs are in the reftable format.
ARG PYTHON_IMAGE=python:3.13-slim-trixie
ARG NODE_IMAGE=node:24-trixie-slim

FROM ${NODE_IMAGE} AS node
WORKDIR /opt/tsx
COPY storygate/targets/runtime/tsx/package.json storygate/targets/runtime/tsx/package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund

FROM ${PYTHON_IMAGE}
# An image that is built once is worth litellm's bytecode. One that is built in every job isn't: most call no model.
ARG FOR_RELEASE=false
COPY . /source
RUN /source/image/build
COPY --from=node /usr/local/bin/node /usr/local/bin/node
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
COPY --from=node /opt/tsx /opt/tsx
COPY image/entrypoint /entrypoint
ENV STORYGATE_TSX=/opt/tsx
ENTRYPOINT ["/entrypoint"]
CMD ["action"]
