# One image for every service. Build it from the repository's root: docker build -f deploy/Dockerfile .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY libs libs
COPY services services
RUN python -m venv /opt/teamgraph \
    && /opt/teamgraph/bin/pip install --no-cache-dir --constraint constraints.txt ".[voyage]"

FROM python:3.11-slim
# Experts and maintenance fetch repositories, over HTTPS or SSH.
# The home stays empty: Docker copies it into a new volume for several containers at once, and the copies can collide.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --no-create-home --home-dir /home/teamgraph --uid 10001 --user-group teamgraph \
    && install --directory --owner teamgraph --group teamgraph --mode 700 /home/teamgraph /backups
COPY --from=build /opt/teamgraph /opt/teamgraph
ENV PATH=/opt/teamgraph/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/teamgraph
CMD ["teamgraph", "--help"]
