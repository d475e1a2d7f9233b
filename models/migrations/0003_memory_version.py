from tortoise import migrations
from tortoise.migrations import operations as ops
from tortoise import fields

class Migration(migrations.Migration):
    dependencies = [('antiphon', '0002_search_terms')]

    initial = False

    operations = [
        ops.AddField(
            model_name='Memory',
            name='version',
            field=fields.IntField(default=1, db_default=1),
        ),
    ]
