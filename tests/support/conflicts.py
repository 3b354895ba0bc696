CONFLICT = f"{'<' * 7} HEAD\n- Use npm.\n{'=' * 7}\n- Use yarn.\n{'>' * 7} theirs\n"
