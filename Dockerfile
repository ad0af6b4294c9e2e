# Both bases must be the same Debian release, since Node is copied from one into the other.
# It must have git 2.45 or later, to read a checkout whose refs are in the reftable format.
ARG PYTHON_IMAGE=python:3.13-slim-trixie
ARG NODE_IMAGE=node:24-trixie-slim

FROM ${NODE_IMAGE} AS node
WORKDIR /opt/tsx
COPY storygate/targets/runtime/tsx/package.json storygate/targets/runtime/tsx/package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund

FROM ${PYTHON_IMAGE} AS venv
COPY . /source
# storygate never serves litellm's proxy, so that needs neither its web pages nor bytecode.
RUN /source/host/install /opt/storygate \
 && rm -rf /opt/storygate/lib/python3*/site-packages/litellm/proxy/_experimental/out \
           /opt/storygate/lib/python3*/site-packages/litellm/proxy/swagger \
 && python3 -m compileall -q -j 0 -x /litellm/proxy/ --invalidation-mode unchecked-hash /opt/storygate

FROM ${PYTHON_IMAGE}
# Debian's git brings Perl, which no command that storygate runs needs.
# The official base ships its standard library without bytecode, and a run can't write any.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends git \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/* /usr/share/perl /usr/lib/*/perl /usr/lib/*/libperl.so* \
 && python3 -m compileall -q -j 0 -x '/(tests?|idlelib|site-packages)/' /usr/local/lib/python3.* \
 && ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm \
 && ln -s ../lib/node_modules/npm/bin/npx-cli.js /usr/local/bin/npx \
 && ln -s /opt/storygate/bin/storygate /usr/local/bin/storygate
COPY --from=node /usr/local/bin/node /usr/local/bin/node
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
COPY --from=node /opt/tsx /opt/tsx
COPY --from=venv /opt/storygate /opt/storygate
COPY image/entrypoint /entrypoint
ENV STORYGATE_TSX=/opt/tsx
ENTRYPOINT ["/entrypoint"]
CMD ["action"]
