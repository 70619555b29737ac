FROM python:3.11-slim AS build
RUN python -m venv /opt/emberwatch
COPY . /source
RUN --mount=type=cache,target=/root/.cache/pip /opt/emberwatch/bin/pip install /source

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data emberwatch \
    && install -d -o emberwatch -g emberwatch /data /var/cache/numba
COPY --from=build /opt/emberwatch /opt/emberwatch
ENV PATH=/opt/emberwatch/bin:$PATH NUMBA_CACHE_DIR=/var/cache/numba PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /data
# The demo compiles the kernels, and fails the build if the package does not work. The cache
# stays writable, because Numba compiles again on another kind of processor.
RUN emberwatch demo --no-serve

# Not loopback, so the service refuses to start without EMBERWATCH_TOKEN.
ENV EMBERWATCH_HOST=0.0.0.0
VOLUME /data
EXPOSE 8700
HEALTHCHECK --interval=10s --start-period=60s CMD ["python", "-c", \
    "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.getenv('EMBERWATCH_PORT') or 8700)); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["emberwatch"]
CMD ["run"]
