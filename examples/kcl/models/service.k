schema Service:
    name: str
    replicas: int = 1
    host: str = "${name}.example.com"

    check:
        1 <= replicas <= 10, "a service has 1 to 10 replicas"
