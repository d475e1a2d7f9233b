from tortoise import migrations
from tortoise.migrations import operations as ops
import functools
from antiphon.models.attachments import AttachmentKind
from antiphon.models.base import new_id, now
from antiphon.models.files import FileState
from antiphon.models.migrations._operations import AddEnumValues
from antiphon.models.transcript import ItemKind
from json import dumps, loads
from tortoise.fields.base import OnDelete
from tortoise import fields
from tortoise.indexes import Index

class Migration(migrations.Migration):
    dependencies = [('antiphon', '0004_live_tracking')]

    initial = False

    operations = [
        ops.CreateModel(
            name='File',
            fields=[
                ('id', fields.UUIDField(primary_key=True, default=new_id, unique=True, db_index=True)),
                ('created_at', fields.DatetimeField(default=now, auto_now=False, auto_now_add=False)),
                ('owner', fields.ForeignKeyField('antiphon.User', source_field='owner_id', db_constraint=True, to_field='id', on_delete=OnDelete.CASCADE)),
                ('state', fields.CharEnumField(default=FileState.RECEIVING, description='RECEIVING: receiving\nUNUSED: unused\nATTACHED: attached\nDISCARDED: discarded', enum_type=FileState, max_length=32)),
                ('written_at', fields.DatetimeField(default=now, auto_now=False, auto_now_add=False)),
                ('name', fields.TextField(unique=False)),
                ('media_type', fields.CharField(max_length=255)),
                ('size', fields.BigIntField(default=0)),
            ],
            options={'table': 'file', 'app': 'antiphon', 'indexes': [Index(fields=['owner_id', 'state', 'size']), Index(fields=['state', 'written_at'])], 'pk_attr': 'id', 'table_description': 'Uploaded by a user, or shown by an agent. It is in the database, so every node and backup has it.'},
            bases=['Row'],
        ),
        ops.CreateModel(
            name='FileBlock',
            fields=[
                ('id', fields.BigIntField(generated=True, primary_key=True, unique=True, db_index=True)),
                ('file', fields.ForeignKeyField('antiphon.File', source_field='file_id', db_constraint=True, to_field='id', on_delete=OnDelete.CASCADE)),
                ('start', fields.BigIntField()),
                ('content', fields.BinaryField()),
            ],
            options={'table': 'file_block', 'app': 'antiphon', 'unique_together': (('file', 'start'),), 'pk_attr': 'id'},
            bases=['Model'],
        ),
        ops.CreateModel(
            name='Report',
            fields=[
                ('id', fields.UUIDField(primary_key=True, default=new_id, unique=True, db_index=True)),
                ('created_at', fields.DatetimeField(default=now, auto_now=False, auto_now_add=False)),
                ('project', fields.ForeignKeyField('antiphon.Project', source_field='project_id', db_constraint=True, to_field='id', on_delete=OnDelete.CASCADE)),
                ('author_name', fields.TextField(unique=False)),
                ('title', fields.TextField(unique=False)),
                ('text', fields.TextField(unique=False)),
                ('version', fields.IntField(default=1)),
                ('updated_at', fields.DatetimeField(default=now, auto_now=False, auto_now_add=False)),
            ],
            options={'table': 'report', 'app': 'antiphon', 'indexes': [Index(fields=['project_id', 'id'])], 'pk_attr': 'id'},
            bases=['Row'],
        ),
        ops.CreateModel(
            name='Figure',
            fields=[
                ('id', fields.UUIDField(primary_key=True, default=new_id, unique=True, db_index=True)),
                ('created_at', fields.DatetimeField(default=now, auto_now=False, auto_now_add=False)),
                ('report', fields.ForeignKeyField('antiphon.Report', source_field='report_id', db_index=True, db_constraint=True, to_field='id', on_delete=OnDelete.CASCADE)),
                ('source', fields.TextField(unique=False)),
                ('media_type', fields.CharField(max_length=32)),
                ('content', fields.BinaryField()),
            ],
            options={'table': 'figure', 'app': 'antiphon', 'pk_attr': 'id', 'table_description': "A report's own copy of an image, so that it outlives the conversation and shows nothing else of it."},
            bases=['Row'],
        ),
        AddEnumValues(
            model_name='Attachment',
            name='kind',
            field=fields.CharEnumField(description='IMAGE: image\nFILE: file\nRUN: run\nPANEL: panel\nTRACE: trace\nEVALUATION: evaluation\nEXAMPLE: example', enum_type=AttachmentKind, max_length=32),
        ),
        ops.AddField(
            model_name='Attachment',
            name='file_id',
            field=fields.UUIDField(null=True),
        ),
        ops.AddIndex(
            model_name='Attachment',
            index=Index(fields=['file_id']),
        ),
        ops.AddField(
            model_name='Conversation',
            name='outline',
            field=fields.JSONField(null=True, encoder=functools.partial(dumps, separators=(',', ':')), decoder=loads),
        ),
        AddEnumValues(
            model_name='Item',
            name='kind',
            field=fields.CharEnumField(description='USER_MESSAGE: user_message\nAGENT_MESSAGE: agent_message\nREASONING: reasoning\nTOOL_CALL: tool_call\nQUESTION: question\nNETWORK_REQUEST: network_request\nAPPROVAL: approval\nNOTICE: notice\nSUMMARY: summary\nCHART: chart\nFILE: file', enum_type=ItemKind, max_length=32),
        ),
    ]
