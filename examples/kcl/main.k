import models

_env = option("env") or "dev"

services = [models.Service {
    name = "${part}-${_env}"
    if _env == "prod":
        replicas = 3
} for part in ["web", "api"]]
