# The small install, serving the preset. Arguments after the image's name go to `hatezoo serve`.
FROM python:3.13-slim
WORKDIR /source

COPY requirements.txt requirements-small.txt ./
RUN pip install --no-cache-dir --requirement requirements-small.txt

COPY LICENSE README.md pyproject.toml setup.cfg ./
COPY hatezoo hatezoo
RUN pip install --no-cache-dir --no-deps .

WORKDIR /
USER nobody
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health'); assert c.getresponse().status == 200"]
ENTRYPOINT ["hatezoo", "serve", "--host", "0.0.0.0"]
