def format_scorelines(games):
    return [f"{game.home} {game.home_score}-{game.away_score} {game.away}" for game in games.itertuples()]
