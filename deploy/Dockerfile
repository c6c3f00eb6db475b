# From the repository root: docker build -f deploy/Dockerfile --target cpu -t codeword:cpu .

FROM python:3.14-slim AS wheel
COPY LICENSE README.md pyproject.toml /source/
COPY model /source/model
COPY streams /source/streams
RUN pip wheel --no-deps --wheel-dir /wheel /source

FROM python:3.14-slim AS common
ENV HOME=/tmp \
    ORT_DISABLE_TELEMETRY=1 \
    PIP_NO_CACHE_DIR=1 \
    PIP_ROOT_USER_ACTION=ignore \
    CODEWORD_METRICS_HOST=0.0.0.0
RUN useradd --uid 10001 --no-create-home codeword
EXPOSE 9464 9465
ENTRYPOINT ["codeword"]
CMD ["run"]

FROM common AS gpu
# The torch wheels include the CUDA libraries. The host provides the driver.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    HF_HUB_OFFLINE=1
RUN --mount=source=requirements/gpu.txt,target=/lock.txt pip install --require-hashes -r /lock.txt
RUN --mount=from=wheel,source=/wheel,target=/wheel pip install --no-deps /wheel/*.whl
USER 10001

# The default target. It includes the `trends` extra, for `codeword trends`.
FROM common AS cpu
RUN --mount=source=requirements/trends.txt,target=/lock.txt pip install --require-hashes -r /lock.txt
RUN --mount=from=wheel,source=/wheel,target=/wheel pip install --no-deps /wheel/*.whl
USER 10001
