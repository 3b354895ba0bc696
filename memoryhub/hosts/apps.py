from django.apps import AppConfig


class HostsConfig(AppConfig):
    name = "memoryhub.hosts"

    def ready(self) -> None:
        from memoryhub.hosts.known import HOSTS
        from memoryhub.journal import abilities

        for host in HOSTS.values():
            abilities.declare(host.name, host.abilities)
