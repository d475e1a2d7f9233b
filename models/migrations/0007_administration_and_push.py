from tortoise import migrations
from tortoise.migrations import operations as ops
import functools
from antiphon.models.accounts import AuditAction
from antiphon.models.base import new_id, now
from antiphon.models.projects import Role
from antiphon.models.spending import BudgetPeriod
from antiphon.models.webhooks import DeviceKind
from json import dumps, loads
from tortoise.fields.base import OnDelete
from uuid import uuid4
from tortoise import fields
from tortoise.indexes import Index

class Migration(migrations.Migration):
    dependencies = [('antiphon', '0006_versions_and_shares')]

    initial = False

    operations = [
        ops.CreateModel(
            name='AuditEntry',
            fields=[
                ('id', fields.UUIDField(primary_key=True, default=new_id, unique=True, db_index=True)),
                ('created_at', fields.DatetimeField(default=now, auto_now=False, auto_now_add=False)),
                ('action', fields.CharEnumField(description='SIGNED_IN: signed_in\nUSER_CREATED: user_created\nUSER_DISABLED: user_disabled\nUSER_ENABLED: user_enabled\nUSER_DELETED: user_deleted\nADMIN_GRANTED: admin_granted\nADMIN_REVOKED: admin_revoked\nTOKEN_CREATED: token_created\nTOKEN_REVOKED: token_revoked\nBUDGET_SET: budget_set\nNETWORK_GRANTED: network_granted\nNETWORK_REVOKED: network_revoked\nMEMBER_ADDED: member_added\nMEMBER_CHANGED: member_changed\nMEMBER_REMOVED: member_removed\nARCHIVE_DOWNLOADED: archive_downloaded', enum_type=AuditAction, max_length=32)),
                ('actor_name', fields.TextField(null=True, unique=False)),
                ('subject_name', fields.TextField(null=True, unique=False)),
                ('detail', fields.TextField(default='', unique=False)),
            ],
            options={'table': 'audit_entry', 'app': 'antiphon', 'indexes': [Index(fields=['created_at'])], 'pk_attr': 'id', 'table_description': 'It has names and no keys, so that it outlives whom it is about.'},
            bases=['Row'],
        ),
        ops.CreateModel(
            name='Budget',
            fields=[
                ('id', fields.UUIDField(primary_key=True, default=new_id, unique=True, db_index=True)),
                ('created_at', fields.DatetimeField(default=now, auto_now=False, auto_now_add=False)),
                ('subject', fields.CharField(max_length=36)),
                ('period', fields.CharEnumField(description='DAY: day\nMONTH: month', enum_type=BudgetPeriod, max_length=32)),
                ('max_cost', fields.FloatField(null=True)),
                ('max_tokens', fields.BigIntField(null=True)),
            ],
            options={'table': 'budget', 'app': 'antiphon', 'unique_together': (('subject', 'period'),), 'pk_attr': 'id'},
            bases=['Row'],
        ),
        ops.CreateModel(
            name='Device',
            fields=[
                ('id', fields.UUIDField(primary_key=True, default=new_id, unique=True, db_index=True)),
                ('created_at', fields.DatetimeField(default=now, auto_now=False, auto_now_add=False)),
                ('owner', fields.ForeignKeyField('antiphon.User', source_field='owner_id', db_index=True, db_constraint=True, to_field='id', on_delete=OnDelete.CASCADE)),
                ('kind', fields.CharEnumField(description='WEB_PUSH: web_push\nEXPO: expo', enum_type=DeviceKind, max_length=32)),
                ('name', fields.TextField(unique=False)),
                ('digest', fields.CharField(unique=True, max_length=64)),
                ('address', fields.TextField(unique=False)),
                ('keys', fields.JSONField(null=True, encoder=functools.partial(dumps, separators=(',', ':')), decoder=loads)),
            ],
            options={'table': 'device', 'app': 'antiphon', 'pk_attr': 'id', 'table_description': 'Where a user gets pushes.'},
            bases=['Row'],
        ),
        ops.CreateModel(
            name='Invitation',
            fields=[
                ('id', fields.UUIDField(primary_key=True, default=new_id, unique=True, db_index=True)),
                ('created_at', fields.DatetimeField(default=now, auto_now=False, auto_now_add=False)),
                ('project', fields.ForeignKeyField('antiphon.Project', source_field='project_id', db_constraint=True, to_field='id', on_delete=OnDelete.CASCADE)),
                ('user', fields.ForeignKeyField('antiphon.User', source_field='user_id', db_index=True, db_constraint=True, to_field='id', on_delete=OnDelete.CASCADE)),
                ('role', fields.CharEnumField(description='VIEWER: viewer\nEDITOR: editor', enum_type=Role, max_length=32)),
            ],
            options={'table': 'invitation', 'app': 'antiphon', 'unique_together': (('project', 'user'),), 'pk_attr': 'id'},
            bases=['Row'],
        ),
        ops.CreateModel(
            name='Spending',
            fields=[
                ('id', fields.UUIDField(primary_key=True, default=uuid4, unique=True, db_index=True)),
                ('day', fields.CharField(max_length=10)),
                ('user_id', fields.UUIDField()),
                ('project_id', fields.UUIDField(null=True)),
                ('model', fields.TextField(unique=False)),
                ('requests', fields.BigIntField()),
                ('estimated_requests', fields.BigIntField()),
                ('unpriced_requests', fields.BigIntField()),
                ('input_tokens', fields.BigIntField()),
                ('cached_tokens', fields.BigIntField()),
                ('output_tokens', fields.BigIntField()),
                ('cost', fields.FloatField()),
            ],
            options={'table': 'spending', 'app': 'antiphon', 'indexes': [Index(fields=['user_id', 'day']), Index(fields=['day'])], 'pk_attr': 'id', 'table_description': "One user's requests to one model, in one project, on one day."},
            bases=['Model'],
        ),
        ops.AddField(
            model_name='Conversation',
            name='is_fork',
            field=fields.BooleanField(default=False, db_default=False),
        ),
        ops.AddField(
            model_name='Delivery',
            name='device_id',
            field=fields.UUIDField(null=True),
        ),
        ops.AddField(
            model_name='Delivery',
            name='ticket',
            field=fields.TextField(null=True, unique=False),
        ),
        ops.AddField(
            model_name='Membership',
            name='role',
            field=fields.CharEnumField(default=Role.EDITOR, description='VIEWER: viewer\nEDITOR: editor', db_default='editor', enum_type=Role, max_length=32),
        ),
        ops.AddField(
            model_name='Token',
            name='last_used_at',
            field=fields.DatetimeField(null=True, auto_now=False, auto_now_add=False),
        ),
        ops.AddField(
            model_name='Token',
            name='project_id',
            field=fields.UUIDField(null=True),
        ),
        ops.AddField(
            model_name='User',
            name='claims_issued_at',
            field=fields.FloatField(default=0, db_default=0),
        ),
        ops.AddField(
            model_name='User',
            name='groups',
            field=fields.JSONField(null=True, encoder=functools.partial(dumps, separators=(',', ':')), decoder=loads),
        ),
        ops.AddField(
            model_name='User',
            name='is_admin',
            field=fields.BooleanField(default=False, db_default=False),
        ),
        ops.AddField(
            model_name='User',
            name='is_admin_by_claim',
            field=fields.BooleanField(default=False, db_default=False),
        ),
        ops.AddField(
            model_name='User',
            name='is_being_deleted',
            field=fields.BooleanField(default=False, db_default=False),
        ),
        ops.AddField(
            model_name='User',
            name='is_disabled',
            field=fields.BooleanField(default=False, db_default=False),
        ),
        ops.AddField(
            model_name='User',
            name='last_seen_at',
            field=fields.DatetimeField(null=True, auto_now=False, auto_now_add=False),
        ),
    ]
