"""What each tool says in its log and its report."""
