FROM python:3.11-slim

# torch only converts the model, once. Its CPU build is several gigabytes smaller.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
WORKDIR /source
COPY constraints.txt .
RUN pip install --no-cache-dir --no-deps --constraint constraints.txt --index-url "$TORCH_INDEX" torch
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt ".[postgres]" \
    && useradd --create-home --uid 1000 memtether \
    && install -d -o memtether -m 700 /data /models

USER 1000
WORKDIR /data
ENV MEMTETHER_HOME=/data HF_HOME=/models
VOLUME ["/data", "/models"]
EXPOSE 8900
ENTRYPOINT ["memtether"]
CMD ["serve", "--host", "0.0.0.0"]
