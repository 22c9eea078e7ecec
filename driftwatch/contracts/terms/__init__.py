"""Works out deadlines and credits from a contract's terms. It uses no file, network or clock."""
