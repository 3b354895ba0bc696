from django.apps import AppConfig


class OperationsConfig(AppConfig):
    name = "memoryhub.operations"

    def ready(self) -> None:
        from memoryhub.config.redaction import register_filter
        from memoryhub.operations.forget import fingerprints

        register_filter(fingerprints.filter_for)
