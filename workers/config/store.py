"""The stored recipe. To change it and renew what it shaped, use `workers.graph.invalidation.change_recipe`."""

from sqlalchemy import select

from workers.config.recipe import StoredRecipe
from workers.db import tables
from workers.db.transaction import Transaction

_READ = select(tables.state.c.recipe)


def read_recipe(transaction: Transaction) -> StoredRecipe:
    return StoredRecipe.model_validate_json(transaction.value(_READ) or "{}")


def write_recipe(transaction: Transaction, recipe: StoredRecipe) -> None:
    transaction.execute(tables.state.update().values(recipe=recipe.model_dump_json()))
