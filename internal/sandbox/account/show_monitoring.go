package account

import "github.com/snowship/snowship/internal/sandbox/catalog"

func init() {
	showColumns[catalog.Alert] = inSchemaColumns + "owner comment warehouse schedule state condition action owner_role_type runbook config"
	showColumns[catalog.NotificationIntegration] = "name type enabled comment created_on:time"
	showColumns[catalog.ResourceMonitor] = "name credit_quota notify_at suspend_at suspend_immediately_at created_on:time owner"
}
