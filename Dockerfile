FROM node:24-slim AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# The image holds what the package holds, with the locked versions of its dependencies.
RUN mkdir /app \
  && npm pack \
  && tar -xzf fenceline-*.tgz -C /app --strip-components=1 \
  && cp package-lock.json /app \
  && npm ci --prefix /app --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-slim
COPY --from=build /app /app
RUN chmod +x /app/bin/fenceline.js \
  && ln -s /app/bin/fenceline.js /usr/local/bin/fenceline \
  && install -d -o node -g node /data
ENV NODE_ENV=production FENCELINE_HOST=0.0.0.0 FENCELINE_PORT=4700 FENCELINE_DATA=/data
USER node
WORKDIR /data
VOLUME /data
EXPOSE 4700
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:' + process.env.FENCELINE_PORT + '/readyz').then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["fenceline"]
CMD ["serve"]
