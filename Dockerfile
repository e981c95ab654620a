ARG NODE_IMAGE=node:22-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /opt/heddle
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM ${NODE_IMAGE}
COPY --from=build /opt/heddle/node_modules /opt/heddle/node_modules
COPY --from=build /opt/heddle/package.json /opt/heddle/LICENSE /opt/heddle/
COPY --from=build /opt/heddle/examples /opt/heddle/examples
COPY --from=build /opt/heddle/dist /opt/heddle/dist
# A new volume takes the owner of the folder that it is mounted on.
RUN ln -s /opt/heddle/dist/heddle.js /usr/local/bin/heddle \
  && install -d -o node -g node /var/lib/heddle /var/lib/heddle-join /var/lib/heddle-files /mnt/ssd1 /mnt/disk1 /data
USER node
WORKDIR /data
ENV HEDDLE_HOME=/var/lib/heddle
CMD ["heddle", "help"]
