FROM python:3.13-slim

ENV GRIDLAB_HOST=0.0.0.0 \
    GRIDLAB_DATA=/data \
    NUMBA_CACHE_DIR=/home/gridlab/.cache/numba

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[cluster]"
RUN useradd --create-home --uid 10001 gridlab && install -d -o gridlab -m 700 /data

USER gridlab
WORKDIR /home/gridlab
RUN python -m app.compute.warm

VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=15s \
    CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:8000/health', trust_env=False).raise_for_status()"]
CMD ["gridlab", "serve"]
