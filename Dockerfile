# One image for every process: `greppa web`, `generation`, `memory`, `sweep` and `prepare`.
FROM python:3.11-slim

WORKDIR /source
COPY requirements.txt .
RUN pip install --no-cache-dir --no-deps -r requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . && useradd --create-home greppa

USER greppa
WORKDIR /home/greppa
EXPOSE 8000
ENTRYPOINT ["greppa"]
CMD ["web", "--host=0.0.0.0"]
