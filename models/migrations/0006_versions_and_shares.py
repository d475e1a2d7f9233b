from antiphon.models.migrations._operations import AddEnumValues
from tortoise import migrations
from tortoise.migrations import operations as ops
import functools
from antiphon.models.base import new_id, now
from antiphon.models.shares import ShareAudience
from antiphon.models.transcript import ItemKind, ReasoningEffort
from json import dumps, loads
from tortoise.fields.base import OnDelete
from uuid import uuid4
from tortoise import fields
from tortoise.indexes import Index

class Migration(migrations.Migration):
    dependencies = [('antiphon', '0005_files_and_reports')]

    initial = False

    operations = [
        ops.CreateModel(
            name='ClientTool',
            fields=[
                ('id', fields.UUIDField(primary_key=True, default=new_id, unique=True, db_index=True)),
                ('created_at', fields.DatetimeField(default=now, auto_now=False, auto_now_add=False)),
                ('conversation', fields.ForeignKeyField('antiphon.Conversation', source_field='conversation_id', db_index=True, db_constraint=True, to_field='id', on_delete=OnDelete.CASCADE)),
                ('name', fields.CharField(max_length=64)),
                ('description', fields.TextField(unique=False)),
                ('parameters', fields.TextField(unique=False)),
                ('timeout_seconds', fields.FloatField()),
            ],
            options={'table': 'client_tool', 'app': 'antiphon', 'pk_attr': 'id', 'table_description': "A tool that one of the user's devices runs."},
            bases=['Row'],
        ),
        ops.CreateModel(
            name='MetadataEntry',
            fields=[
                ('id', fields.UUIDField(primary_key=True, default=new_id, unique=True, db_index=True)),
                ('created_at', fields.DatetimeField(default=now, auto_now=False, auto_now_add=False)),
                ('conversation', fields.ForeignKeyField('antiphon.Conversation', source_field='conversation_id', db_index=True, db_constraint=True, to_field='id', on_delete=OnDelete.CASCADE)),
                ('digest', fields.CharField(db_index=True, max_length=64)),
            ],
            options={'table': 'metadata_entry', 'app': 'antiphon', 'pk_attr': 'id', 'table_description': "One key of a conversation's metadata with its value, as a digest that both databases can look up."},
            bases=['Row'],
        ),
        ops.CreateModel(
            name='ObjectFeed',
            fields=[
                ('id', fields.UUIDField(primary_key=True, default=uuid4, unique=True, db_index=True)),
                ('sequence', fields.BigIntField(default=0)),
                ('recent', fields.JSONField(default=list, encoder=functools.partial(dumps, separators=(',', ':')), decoder=loads)),
            ],
            options={'table': 'object_feed', 'app': 'antiphon', 'pk_attr': 'id', 'table_description': "The latest changes to a user's projects, agents and so on. It has the user's id."},
            bases=['Model'],
        ),
        ops.CreateModel(
            name='Share',
            fields=[
                ('id', fields.UUIDField(primary_key=True, default=uuid4, unique=True, db_index=True)),
                ('serial', fields.UUIDField(default=new_id)),
                ('created_at', fields.DatetimeField(default=now, auto_now=False, auto_now_add=False)),
                ('owner', fields.ForeignKeyField('antiphon.User', source_field='owner_id', db_index=True, db_constraint=True, to_field='id', on_delete=OnDelete.CASCADE)),
                ('conversation', fields.ForeignKeyField('antiphon.Conversation', source_field='conversation_id', db_index=True, db_constraint=True, to_field='id', on_delete=OnDelete.CASCADE)),
                ('audience', fields.CharEnumField(description='PROJECT: project\nSIGNED_IN: signed_in\nANYONE: anyone', enum_type=ShareAudience, max_length=32)),
                ('project_id', fields.UUIDField(null=True)),
                ('title', fields.TextField(unique=False)),
                ('captured_at', fields.DatetimeField(default=now, auto_now=False, auto_now_add=False)),
                ('positions', fields.JSONField(default=list, encoder=functools.partial(dumps, separators=(',', ':')), decoder=loads)),
                ('unfinished', fields.JSONField(default=dict, encoder=functools.partial(dumps, separators=(',', ':')), decoder=loads)),
            ],
            options={'table': 'share', 'app': 'antiphon', 'pk_attr': 'id', 'table_description': 'A conversation as it was at one moment. It holds no copy, because a finished item never changes.'},
            bases=['Model'],
        ),
        ops.AddField(
            model_name='Conversation',
            name='has_client_tools',
            field=fields.BooleanField(default=False, db_default=False),
        ),
        ops.AddField(
            model_name='Conversation',
            name='hidden',
            field=fields.JSONField(null=True, encoder=functools.partial(dumps, separators=(',', ':')), decoder=loads),
        ),
        ops.AddField(
            model_name='Conversation',
            name='metadata',
            field=fields.JSONField(null=True, encoder=functools.partial(dumps, separators=(',', ':')), decoder=loads),
        ),
        ops.AddField(
            model_name='Conversation',
            name='request_due_at',
            field=fields.FloatField(null=True),
        ),
        ops.AddField(
            model_name='Conversation',
            name='resync_sequence',
            field=fields.BigIntField(default=0, db_default=0),
        ),
        ops.AddIndex(
            model_name='Conversation',
            index=Index(fields=['request_due_at']),
        ),
        AddEnumValues(
            model_name='Item',
            name='kind',
            field=fields.CharEnumField(description='USER_MESSAGE: user_message\nAGENT_MESSAGE: agent_message\nREASONING: reasoning\nTOOL_CALL: tool_call\nQUESTION: question\nNETWORK_REQUEST: network_request\nAPPROVAL: approval\nNOTICE: notice\nSUMMARY: summary\nCHART: chart\nFILE: file\nCLIENT_TOOL_CALL: client_tool_call', enum_type=ItemKind, max_length=32),
        ),
        ops.AddField(
            model_name='QueuedMessage',
            name='options',
            field=fields.JSONField(null=True, encoder=functools.partial(dumps, separators=(',', ':')), decoder=loads),
        ),
        ops.AddField(
            model_name='Turn',
            name='first_version',
            field=fields.IntField(null=True),
        ),
        ops.AddField(
            model_name='Turn',
            name='hidden_line',
            field=fields.JSONField(null=True, encoder=functools.partial(dumps, separators=(',', ':')), decoder=loads),
        ),
        ops.AddField(
            model_name='Turn',
            name='is_model_chosen',
            field=fields.BooleanField(default=False, db_default=False),
        ),
        ops.AddField(
            model_name='Turn',
            name='model',
            field=fields.TextField(null=True, unique=False),
        ),
        ops.AddField(
            model_name='Turn',
            name='reasoning_effort',
            field=fields.CharEnumField(null=True, description='NONE: none\nLOW: low\nMEDIUM: medium\nHIGH: high', enum_type=ReasoningEffort, max_length=32),
        ),
        ops.AddField(
            model_name='Turn',
            name='retries',
            field=fields.IntField(default=0, db_default=0),
        ),
        ops.AddIndex(
            model_name='Turn',
            index=Index(fields=['conversation_id', 'position']),
        ),
        ops.AddIndex(
            model_name='Turn',
            index=Index(fields=['conversation_id', 'first_version']),
        ),
    ]
