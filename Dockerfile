# One image for a server and for a worker. It has not been built or run: see docs/scaling.md.
FROM node:22-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
WORKDIR /app
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/skills skills
RUN ln -s /app/dist/cli/main.js /usr/local/bin/llm-council && install -d -o node -g node -m 700 /data

# Runs are kept here unless LLM_COUNCIL_DATABASE_URL is set.
ENV NODE_ENV=production LLM_COUNCIL_HOME=/data
USER node
WORKDIR /home/node
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:8000/health').then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["llm-council"]
CMD ["serve", "--host", "0.0.0.0"]
