from memoryhub.memory.wb_compat import automation, contents
from memoryhub.memory.wb_compat.routing import route

urlpatterns = [
    route("status", GET=automation.read_status),
    route("config", GET=automation.read_config, POST=automation.write_config),
    route("workspaces", GET=automation.list_workspaces),
    route("models", GET=automation.list_models),
    route("debug-cwd", GET=automation.debug_cwd),
    route("distill", POST=automation.distil),
    route("compact-manual", POST=automation.compact),
    route("gc", POST=automation.clean_up),
    route("files", GET=contents.list_files),
    route("file", GET=contents.read_file, POST=contents.write_file, DELETE=contents.delete_file),
    route("search", GET=contents.search),
    route("memories", GET=contents.list_memories, POST=contents.change_memories),
    route("cold", GET=contents.list_cold, POST=contents.restore_cold),
    route("recall-preview", POST=contents.recall_preview),
    route("recall-eval", GET=contents.recall_eval),
]
