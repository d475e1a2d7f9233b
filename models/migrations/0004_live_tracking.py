from tortoise import migrations
from tortoise.migrations import operations as ops
from tortoise.fields.base import OnDelete
from tortoise import fields
from tortoise.indexes import Index

class Migration(migrations.Migration):
    dependencies = [('antiphon', '0003_memory_version')]

    initial = False

    operations = [
        ops.CreateModel(
            name='ClientObject',
            fields=[
                ('id', fields.BigIntField(generated=True, primary_key=True, unique=True, db_index=True)),
                ('project', fields.ForeignKeyField('antiphon.Project', source_field='project_id', db_constraint=True, to_field='id', on_delete=OnDelete.CASCADE)),
                ('key', fields.CharField(max_length=400)),
                ('content', fields.TextField(unique=False)),
            ],
            options={'table': 'client_object', 'app': 'antiphon', 'unique_together': (('project', 'key'),), 'pk_attr': 'id', 'table_description': 'What a logging client stores in order to refer to it later, such as a row of a Weave dataset.'},
            bases=['Model'],
        ),
        ops.CreateModel(
            name='RunLogLine',
            fields=[
                ('id', fields.BigIntField(generated=True, primary_key=True, unique=True, db_index=True)),
                ('run', fields.ForeignKeyField('antiphon.TrackedRun', source_field='run_id', db_constraint=True, to_field='id', on_delete=OnDelete.CASCADE)),
                ('number', fields.BigIntField()),
                ('text', fields.TextField(unique=False)),
                ('is_error', fields.BooleanField()),
            ],
            options={'table': 'run_log_line', 'app': 'antiphon', 'unique_together': (('run', 'number'),), 'pk_attr': 'id'},
            bases=['Model'],
        ),
        ops.CreateModel(
            name='RunValue',
            fields=[
                ('id', fields.BigIntField(generated=True, primary_key=True, unique=True, db_index=True)),
                ('run', fields.ForeignKeyField('antiphon.TrackedRun', source_field='run_id', db_constraint=True, to_field='id', on_delete=OnDelete.CASCADE)),
                ('project_id', fields.UUIDField()),
                ('name', fields.CharField(max_length=300)),
                ('number', fields.FloatField(null=True)),
                ('text', fields.CharField(max_length=250)),
            ],
            options={'table': 'run_value', 'app': 'antiphon', 'unique_together': (('run', 'name'),), 'indexes': [Index(fields=['project_id', 'name', 'number', 'text', 'run_id'])], 'pk_attr': 'id', 'table_description': 'One field of a run, as filters and sorting compare it.'},
            bases=['Model'],
        ),
        ops.CreateModel(
            name='TraceValue',
            fields=[
                ('id', fields.BigIntField(generated=True, primary_key=True, unique=True, db_index=True)),
                ('trace', fields.ForeignKeyField('antiphon.TrackedTrace', source_field='trace_id', db_constraint=True, to_field='id', on_delete=OnDelete.CASCADE)),
                ('project_id', fields.UUIDField()),
                ('name', fields.CharField(max_length=300)),
                ('number', fields.FloatField(null=True)),
                ('text', fields.CharField(max_length=250)),
            ],
            options={'table': 'trace_value', 'app': 'antiphon', 'unique_together': (('trace', 'name', 'text'),), 'indexes': [Index(fields=['project_id', 'name', 'number', 'text', 'trace_id'])], 'pk_attr': 'id', 'table_description': "An attribute that one or more of a trace's spans have, as filters compare it."},
            bases=['Model'],
        ),
        ops.CreateModel(
            name='TrackedSpan',
            fields=[
                ('id', fields.BigIntField(generated=True, primary_key=True, unique=True, db_index=True)),
                ('trace', fields.ForeignKeyField('antiphon.TrackedTrace', source_field='trace_id', db_constraint=True, to_field='id', on_delete=OnDelete.CASCADE)),
                ('key', fields.CharField(max_length=250)),
                ('content', fields.TextField(unique=False)),
            ],
            options={'table': 'tracked_span', 'app': 'antiphon', 'unique_together': (('trace', 'key'),), 'pk_attr': 'id'},
            bases=['Model'],
        ),
        ops.AddField(
            model_name='Catalog',
            name='evaluations_version',
            field=fields.BigIntField(default=0, db_default=0),
        ),
        ops.AddField(
            model_name='Catalog',
            name='runs_version',
            field=fields.BigIntField(default=0, db_default=0),
        ),
        ops.AddField(
            model_name='Catalog',
            name='traces_version',
            field=fields.BigIntField(default=0, db_default=0),
        ),
        ops.AddField(
            model_name='TrackedEvaluation',
            name='display_name',
            field=fields.TextField(null=True, unique=False),
        ),
        ops.AddField(
            model_name='TrackedExample',
            name='trial',
            field=fields.CharField(null=True, max_length=250),
        ),
        ops.AddIndex(
            model_name='TrackedExample',
            index=Index(fields=['evaluation_id', 'trial']),
        ),
        ops.AddField(
            model_name='TrackedRun',
            name='client_state',
            field=fields.TextField(null=True, unique=False),
        ),
        ops.AddField(
            model_name='TrackedRun',
            name='details',
            field=fields.TextField(null=True, unique=False),
        ),
        ops.AddField(
            model_name='TrackedRun',
            name='display_name',
            field=fields.TextField(null=True, unique=False),
        ),
        ops.AddField(
            model_name='TrackedRun',
            name='heard_at',
            field=fields.DatetimeField(null=True, auto_now=False, auto_now_add=False),
        ),
        ops.AddField(
            model_name='TrackedRun',
            name='origin',
            field=fields.CharField(null=True, max_length=64),
        ),
        ops.AddIndex(
            model_name='TrackedRun',
            index=Index(fields=['heard_at']),
        ),
        ops.AddField(
            model_name='TrackedTrace',
            name='duration',
            field=fields.FloatField(null=True),
        ),
        ops.AddField(
            model_name='TrackedTrace',
            name='failed',
            field=fields.FloatField(null=True),
        ),
        ops.AddField(
            model_name='TrackedTrace',
            name='given_name',
            field=fields.TextField(null=True, unique=False),
        ),
        ops.AddField(
            model_name='TrackedTrace',
            name='name',
            field=fields.CharField(null=True, max_length=250),
        ),
        ops.AddField(
            model_name='TrackedTrace',
            name='started',
            field=fields.FloatField(null=True),
        ),
        ops.AddField(
            model_name='TrackedTrace',
            name='top_span',
            field=fields.CharField(null=True, max_length=250),
        ),
        ops.AddIndex(
            model_name='TrackedTrace',
            index=Index(fields=['project_id', 'started', 'id', 'duration', 'failed', 'name']),
        ),
        ops.AddIndex(
            model_name='TrackedTrace',
            index=Index(fields=['project_id', 'duration', 'id', 'started', 'failed', 'name']),
        ),
    ]
