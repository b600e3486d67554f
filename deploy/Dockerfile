# From the top of the checkout: docker build -f deploy/Dockerfile -t kgbrief .
FROM python:3.11-slim AS build
RUN python -m venv /opt/kgbrief
COPY pyproject.toml README.md /source/
COPY alembic /source/alembic
COPY api_client /source/api_client
COPY models /source/models
COPY kgbrief /source/kgbrief
COPY workers /source/workers
RUN /opt/kgbrief/bin/pip install --no-cache-dir /source

FROM python:3.11-slim
RUN useradd --create-home --uid 10001 kgbrief
COPY --from=build /opt/kgbrief /opt/kgbrief
ENV PATH=/opt/kgbrief/bin:$PATH
USER 10001
WORKDIR /home/kgbrief
# Compiles the kernels into the user's cache, so that each new container does not.
RUN kgbrief demo && rm kgbrief-demo.db*
EXPOSE 8000
ENTRYPOINT ["kgbrief"]
CMD ["serve", "--host", "0.0.0.0"]
